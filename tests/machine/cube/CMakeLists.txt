kernel_tests(cube_tests cce_test.asc pointer_calls_test.asc product_test.asc movement_test.asc)

# Once for each instruction set. Where the CPU lacks one, the next best runs.
foreach(simd IN ITEMS avx2 sse4 portable)
    add_test(NAME cube.${simd} COMMAND cube_tests --gtest_brief=1)
    set_tests_properties(cube.${simd} PROPERTIES TIMEOUT 600 ENVIRONMENT "TOPROPE_SIMD=${simd};TOPROPE_SATURATE=0")
endforeach()

# Any finding fails this one.
add_test(NAME cube.checked COMMAND toprope check -- $<TARGET_FILE:cube_tests> --gtest_brief=1)
set_tests_properties(cube.checked PROPERTIES TIMEOUT 600 ENVIRONMENT TOPROPE_SATURATE=0)

kernel_tests(cube_950_tests tiles_950_test.asc tensor_950_test.asc FLAGS --npu-arch=dav-3510)
add_test(NAME cube.950 COMMAND cube_950_tests --gtest_brief=1)
add_test(NAME cube.950.checked COMMAND toprope check -- $<TARGET_FILE:cube_950_tests> --gtest_brief=1)
