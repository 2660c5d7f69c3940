host_tests(robustness_tests SOURCES cache_test.cpp disk_test.cpp limits_test.cpp outputs_test.cpp stopping_test.cpp
    verdict_test.cpp LIBRARIES nlohmann_json::nlohmann_json)

set(host ${CMAKE_CURRENT_BINARY_DIR}/host)
add_custom_command(OUTPUT ${host}
    COMMAND toprope cc -MD -MF ${host}.d ${CMAKE_CURRENT_SOURCE_DIR}/programs/host.asc -o ${host}
    DEPENDS programs/host.asc toprope
    DEPFILE ${host}.d
    COMMENT "Building host.asc with toprope cc")
add_custom_target(verdict_host DEPENDS ${host})
add_dependencies(robustness_tests verdict_host)
target_compile_definitions(robustness_tests PRIVATE HOST_PROGRAM="${host}")

add_library(faulty_disk MODULE faulty_disk.cpp)
target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(robustness_tests faulty_disk)
target_compile_definitions(robustness_tests PRIVATE FAULTY_DISK_LIBRARY="$<TARGET_FILE:faulty_disk>")
