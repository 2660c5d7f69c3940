kernel_tests(math_tests functions_test.asc)
kernel_tests(math_3510_tests extended_test.asc FLAGS --npu-arch=dav-3510)
add_test(NAME math COMMAND math_tests --gtest_brief=1)
add_test(NAME math.3510 COMMAND math_3510_tests --gtest_brief=1)
