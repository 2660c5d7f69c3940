# The built-in operators are built as a user's are. Nothing in the product waits for them.
set(package ${TOOLKIT_DIR}/opp/built-in)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.h *.cpp *.asc)
list(FILTER sources EXCLUDE REGEX /op_api/)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
add_custom_command(OUTPUT ${package}/toprope-package.json
    COMMAND ${CMAKE_COMMAND} -E env --unset=TOPROPE_CHECK --unset=TOPROPE_SOC TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
        $<TARGET_FILE:toprope> build ${CMAKE_CURRENT_SOURCE_DIR} --package ${package} --vendor built-in --no-aclnn
        --no-cmake --host-flag=-O0
    DEPENDS ${sources} ${headers} toprope toprope_plugin
    COMMENT "Building the built-in operators")
add_custom_target(built_in_operators ALL DEPENDS ${package}/toprope-package.json)
