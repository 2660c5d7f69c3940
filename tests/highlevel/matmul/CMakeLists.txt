host_tests(matmul_host_tests SOURCES planner_test.cpp invented_names_test.cpp LIBRARIES toprope_runtime)

# A finding makes `toprope check` fail, so these are silent too.
kernel_tests(matmul_tests product_test.asc forms_test.asc)
add_test(NAME matmul.checked COMMAND toprope check -- $<TARGET_FILE:matmul_tests> --gtest_filter=-Refusal.*:Workspace.*)
add_test(NAME matmul.refusals COMMAND matmul_tests --gtest_filter=Refusal.*:Workspace.*)

kernel_tests(matmul_950_tests on_950_test.asc FLAGS --npu-arch=dav-3510)
add_test(NAME matmul.950 COMMAND toprope check -- $<TARGET_FILE:matmul_950_tests>)
