# A second command and library, which differ from the real ones by one row of the table of chips.
set(row [[ROW(9001, 0, CHIP("Toy1", "toy", 3, 6, 100, 1 * kMiB, 5 * kMiB), .name = "dav-9001", .core_name = "dav-t1", \
    .cce_aicore = 900, .ub_bytes = 40 * kKiB, .ub_reserved_bytes = 0, .l1_bytes = 64 * kKiB, .l0c_bytes = 64 * kKiB, \
    .l2_bytes_per_cycle = 8, .memory_bytes_per_cycle = 2, .rates = RatesFrom::A2WithOwnMemory, \
    .row_calls = RowCalls::Basic, .has_scatter = false)]])
set(real_table ${PROJECT_SOURCE_DIR}/include/toprope/abi/chips.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${real_table})
file(READ ${real_table} table)
string(REPLACE "\n// clang-format on" " \\\n${row}\n" table "${table}")
file(CONFIGURE OUTPUT include/toprope/abi/chips.h CONTENT "@table@" @ONLY)

add_library(toy_table OBJECT ${PROJECT_SOURCE_DIR}/src/base/chip.cpp)
target_include_directories(toy_table BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(toy_table PRIVATE toprope_base)

add_executable(toy_toprope $<TARGET_OBJECTS:toprope>)
add_library(toy_toprope_runtime SHARED $<TARGET_OBJECTS:toprope_runtime>)
foreach(real toprope toprope_runtime)
    get_target_property(libraries ${real} LINK_LIBRARIES)
    target_link_libraries(toy_${real} PRIVATE toy_table ${libraries})
    target_link_options(toy_${real} PRIVATE $<TARGET_PROPERTY:${real},LINK_OPTIONS> LINKER:--strip-debug)
endforeach()
set_target_properties(toy_toprope_runtime PROPERTIES OUTPUT_NAME toprope SOVERSION ${PROJECT_VERSION_MAJOR})

host_tests(chip_tests SOURCES toy_chip_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(chip_tests toy_toprope toy_toprope_runtime)
