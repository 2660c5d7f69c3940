host_tests(check_tests SOURCES checked_run.cpp command_test.cpp kernel_filter_test.cpp kinds_test.cpp
    mutation_test.cpp stacks_test.cpp
    LIBRARIES nlohmann_json::nlohmann_json)
host_tests(use_log_tests SOURCES use_log_test.cpp ${PROJECT_SOURCE_DIR}/src/check/races/stream_clock.cpp
    ${PROJECT_SOURCE_DIR}/src/check/races/stream_use.cpp LIBRARIES toprope_base)

# Builds programs/NAME.asc as `toprope check` would, once for all of its cases.
function(checked_program name auto_sync)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.asc)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}-sync-${auto_sync})
    add_custom_command(OUTPUT ${program}
        COMMAND $<TARGET_FILE:toprope> cc --check --cce-auto-sync=${auto_sync} ${ARGN} -MD -MF ${program}.d ${source} -o ${program}
        DEPENDS ${source} toprope toprope_plugin
        DEPFILE ${program}.d
        COMMENT "Building ${name}.asc for toprope check, automatic synchronisation ${auto_sync}")
    add_custom_target(check_${name}_${auto_sync} DEPENDS ${program})
    add_dependencies(check_tests check_${name}_${auto_sync})
endfunction()

foreach(name mutants mixed pipe_races core_races cross_core cube misuse uninitialized host_misuse
        scalar_cache leftovers non_finite streams matmul)
    checked_program(${name} on)
endforeach()
checked_program(registers on --npu-arch=dav-3510)
checked_program(simt on --enable-simt)
checked_program(cube_950 on --npu-arch=dav-3510)
checked_program(waits_950 on --npu-arch=dav-3510)
checked_program(vector_310p on --npu-arch=dav-2002)
checked_program(vector_310b on --npu-arch=dav-3002)
checked_program(vector_950 on --npu-arch=dav-3510)
checked_program(high_level on)
checked_program(mutants off)
checked_program(pipe_races off)
foreach(name overflow counting_waits helpers)
    checked_program(${name} on)
endforeach()
