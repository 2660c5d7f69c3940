host_tests(runtime_tests
    SOURCES context_test.cpp memory_test.cpp queries_test.cpp refusal_test.cpp small_floats_test.cpp stream_test.cpp
    LIBRARIES toprope_runtime)
if(NOT TOPROPE_MACHINE_ONLY_WITH)
    target_sources(runtime_tests PRIVATE compilation_test.cpp environment_test.cpp)
endif()

kernel_tests(machine_tests fault_test.asc capture_test.asc machine_test.asc mixed_test.asc schedule_test.asc
    devices_test.asc workers_test.asc FLAGS -O1 -g)
add_test(NAME Fault COMMAND machine_tests --gtest_filter=Fault.*)
add_test(NAME Capture COMMAND machine_tests --gtest_filter=Capture.*:ProfilerLabels.*)
add_test(NAME Schedule COMMAND machine_tests --gtest_filter=Schedule.*)
add_test(NAME Devices COMMAND machine_tests --gtest_filter=Devices.*)
add_test(NAME Workers COMMAND machine_tests --gtest_filter=Workers.*)
set_tests_properties(Devices PROPERTIES ENVIRONMENT TOPROPE_DEVICES=2)
set_tests_properties(Fault PROPERTIES ENVIRONMENT TOPROPE_STALL_MS=200)
kernel_tests(load_tests load_test.asc FLAGS -g)
add_test(NAME Load.threads COMMAND load_tests --gtest_filter=Load.*)
add_test(NAME Load.threads.checked COMMAND load_tests --gtest_filter=Load.*)
add_test(NAME Load.memory COMMAND load_tests --gtest_filter=LongRun.*)
add_test(NAME Load.memory.checked COMMAND load_tests --gtest_filter=LongRun.*)
set_tests_properties(Load.threads Load.memory PROPERTIES ENVIRONMENT TOPROPE_THREADS=3)
set_tests_properties(Load.threads.checked Load.memory.checked PROPERTIES
    ENVIRONMENT "TOPROPE_THREADS=3;TOPROPE_CHECK=1" FAIL_REGULAR_EXPRESSION ": (error|warning): ")

foreach(threads 1 5)
    add_test(NAME Machine.threads${threads} COMMAND machine_tests --gtest_filter=Machine.*:Mixed.*)
    set_tests_properties(Machine.threads${threads} PROPERTIES ENVIRONMENT TOPROPE_THREADS=${threads})
endforeach()
