set(package ${CMAKE_CURRENT_BINARY_DIR}/package)
file(GLOB_RECURSE project_files CONFIGURE_DEPENDS project/*)
add_custom_command(OUTPUT ${package}/toprope-package.json
    COMMAND ${CMAKE_COMMAND} -E env TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
        $<TARGET_FILE:toprope> build ${CMAKE_CURRENT_SOURCE_DIR}/project --package ${package} --no-aclnn
    DEPENDS ${project_files} toprope toprope_runtime)
add_custom_target(graph_package DEPENDS ${package}/toprope-package.json)

# A library of nodes that launch their own kernels, where graphs look for one.
set(custom_nodes ${CMAKE_CURRENT_BINARY_DIR}/custom/op_graph/lib/linux/${CMAKE_SYSTEM_PROCESSOR})
file(MAKE_DIRECTORY ${custom_nodes})
add_custom_command(OUTPUT ${custom_nodes}/libcustom_nodes.so
    COMMAND ${CMAKE_COMMAND} -E env TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
        $<TARGET_FILE:toprope> cc -shared ${CMAKE_CURRENT_SOURCE_DIR}/custom_nodes.asc -o ${custom_nodes}/libcustom_nodes.so
    DEPENDS custom_nodes.asc toprope toprope_runtime)
add_custom_target(graph_custom_nodes DEPENDS ${custom_nodes}/libcustom_nodes.so)

host_tests(graph_tests SOURCES graph_test.cpp single_operator_test.cpp LIBRARIES toprope_runtime)
add_dependencies(graph_tests graph_custom_nodes graph_package operators_package platform_files)
target_include_directories(graph_tests SYSTEM PRIVATE ${package}/op_proto/inc)
target_compile_definitions(graph_tests PRIVATE
    PACKAGES="${package}:${CMAKE_CURRENT_BINARY_DIR}/custom:${PROJECT_BINARY_DIR}/tests/operator_engine/aclnn/out/vendors/customize")

# As existing projects build graphs: C++11, the older string ABI, and the vendor's folders.
add_executable(gelu_mul_graph ${PROJECT_SOURCE_DIR}/examples/gelu_mul_graph.cpp)
set_target_properties(gelu_mul_graph PROPERTIES CXX_STANDARD 11)
target_compile_definitions(gelu_mul_graph PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
target_include_directories(gelu_mul_graph SYSTEM PRIVATE
    ${TOOLKIT_DIR}/compiler/include/ge ${TOOLKIT_DIR}/opp/built-in/op_proto/inc)
target_link_libraries(gelu_mul_graph PRIVATE toprope_runtime)
add_dependencies(gelu_mul_graph built_in_operators)
add_test(NAME Graphs.TheExampleIsSilentUnderCheck COMMAND toprope check -- $<TARGET_FILE:gelu_mul_graph>)
