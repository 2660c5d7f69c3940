# One package, built once, which the tests link as a user's program would.
set(out ${CMAKE_CURRENT_BINARY_DIR}/out)
set(api ${out}/vendors/customize/op_api)
file(GLOB_RECURSE project_files CONFIGURE_DEPENDS project/*)
add_custom_command(OUTPUT ${api}/lib/libcust_opapi.so
    COMMAND ${CMAKE_COMMAND} -E env TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
        $<TARGET_FILE:toprope> build ${CMAKE_CURRENT_SOURCE_DIR}/project --out ${out}
    DEPENDS ${project_files} toprope toprope_runtime)
add_custom_target(operators_package DEPENDS ${api}/lib/libcust_opapi.so)

host_tests(operator_tests SOURCES operators_test.cpp LIBRARIES toprope_runtime ${api}/lib/libcust_opapi.so)
add_dependencies(operator_tests operators_package)
target_include_directories(operator_tests SYSTEM PRIVATE ${api}/include)
target_compile_definitions(operator_tests PRIVATE OUT="${out}")
