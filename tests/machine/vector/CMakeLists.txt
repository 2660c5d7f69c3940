kernel_tests(vector_tests numbers.asc scene.asc shape.asc lanewise.asc
    arithmetic_test.asc cast_test.asc compare_select_test.asc copy_test.asc gather_test.asc
    other_spellings_test.asc pointer_calls_test.asc pointer_casts_test.asc rearrange_test.asc reduce_test.asc
    system_test.asc utilities_test.asc)

# Once for each instruction set. Where the CPU lacks one, the next best runs.
foreach(simd IN ITEMS default avx2 sse4 portable)
    string(REPLACE default "" limit ${simd})
    add_test(NAME vector.${simd} COMMAND vector_tests --gtest_brief=1)
    set_tests_properties(vector.${simd} PROPERTIES TIMEOUT 600
        ENVIRONMENT "RC_PARAMS=seed=1;TOPROPE_SIMD=${limit};TOPROPE_SATURATE=0")
endforeach()

foreach(command IN ITEMS run check)
    add_test(NAME vector.ordering.${command} COMMAND toprope ${command} ${CMAKE_CURRENT_SOURCE_DIR}/ordering.asc)
    set_tests_properties(vector.ordering.${command} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "warning:"
        ENVIRONMENT TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
endforeach()
