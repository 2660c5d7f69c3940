kernel_tests(cube_tests product_test.asc movement_test.asc)

# Once for each instruction set. Where the CPU lacks one, the next best runs.
foreach(simd IN ITEMS sse4 portable)
    add_test(NAME cube.${simd} COMMAND cube_tests --gtest_brief=1)
    set_tests_properties(cube.${simd} PROPERTIES TIMEOUT 600 ENVIRONMENT "TOPROPE_SIMD=${simd};TOPROPE_SATURATE=0")
endforeach()

# Any finding fails this one.
add_test(NAME cube.checked COMMAND toprope check -- $<TARGET_FILE:cube_tests> --gtest_brief=1)
set_tests_properties(cube.checked PROPERTIES TIMEOUT 600 ENVIRONMENT TOPROPE_SATURATE=0)
