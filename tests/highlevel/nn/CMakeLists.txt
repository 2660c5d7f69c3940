kernel_tests(nn_tests rows_test.asc shapes_test.asc)
kernel_tests(nn_3510_tests later_chip_test.asc FLAGS --npu-arch=dav-3510)

# The checker is on, so a false alarm fails these too.
foreach(suite IN ITEMS nn nn_3510)
    add_test(NAME ${suite}.calls COMMAND ${suite}_tests --gtest_brief=1)
    set_tests_properties(${suite}.calls PROPERTIES TIMEOUT 600 ENVIRONMENT TOPROPE_CHECK=1
        FAIL_REGULAR_EXPRESSION ": (error|warning): ")
endforeach()
