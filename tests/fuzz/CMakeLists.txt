# Each source is a libFuzzer target, for `./dev fuzz`. In other builds they are only known to the linters.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

target_link_libraries(fuzz_rewriter PRIVATE toprope_compiler)
target_link_libraries(fuzz_specification PRIVATE toprope_generator)
target_link_libraries(fuzz_suppressions PRIVATE toprope_base)
target_link_libraries(fuzz_model PRIVATE toprope_runtime)
target_link_libraries(fuzz_single_operator PRIVATE toprope_runtime toprope_base)
add_dependencies(fuzz_single_operator built_in_operators)
