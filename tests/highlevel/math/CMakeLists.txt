kernel_tests(math_tests functions_test.asc)
kernel_tests(math_3510_tests extended_test.asc FLAGS --npu-arch=dav-3510)
add_test(NAME math COMMAND math_tests --gtest_brief=1)
add_test(NAME math.3510 COMMAND math_3510_tests --gtest_brief=1)
set_tests_properties(math.3510 PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests")

host_tests(math_host_tests SOURCES host_test.cpp sizes_test.cpp LIBRARIES toprope_runtime)
target_include_directories(math_host_tests PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
