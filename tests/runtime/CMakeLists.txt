host_tests(runtime_tests
    SOURCES compilation_test.cpp context_test.cpp environment_test.cpp memory_test.cpp small_floats_test.cpp stream_test.cpp
    LIBRARIES toprope_runtime)

kernel_tests(machine_tests fault_test.asc machine_test.asc mixed_test.asc FLAGS -O1 -g)
add_test(NAME Fault COMMAND machine_tests --gtest_filter=Fault.*)
set_tests_properties(Fault PROPERTIES ENVIRONMENT TOPROPE_STALL_MS=200)
foreach(threads 1 5)
    add_test(NAME Machine.threads${threads} COMMAND machine_tests --gtest_filter=Machine.*:Mixed.*)
    set_tests_properties(Machine.threads${threads} PROPERTIES ENVIRONMENT TOPROPE_THREADS=${threads})
endforeach()
