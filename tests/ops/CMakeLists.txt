host_tests(built_in_tests SOURCES built_in_test.cpp LIBRARIES toprope_runtime)
add_dependencies(built_in_tests built_in_operators)

# The same again under the checker, whose kernels are built on first use. Any finding fails it, a warning included.
set(correct_calls $<TARGET_FILE:built_in_tests> --gtest_filter=-BuiltIn.Refusals)
add_test(NAME BuiltIn.Checked COMMAND toprope check -- ${correct_calls})
add_test(NAME BuiltIn.CheckedOnAscend950 COMMAND toprope check --soc Ascend950PR_9599 -- ${correct_calls})
set_tests_properties(BuiltIn.Checked BuiltIn.CheckedOnAscend950 PROPERTIES
    ENVIRONMENT "TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache;ASCEND_PROCESS_LOG_PATH=${CMAKE_CURRENT_BINARY_DIR}/log"
    FAIL_REGULAR_EXPRESSION ": warning: "
    TIMEOUT 600)
