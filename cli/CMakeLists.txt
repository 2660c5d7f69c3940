add_executable(toprope check_report.cpp cmake_project.cpp environment.cpp main.cpp run_command.cpp)
target_link_libraries(toprope PRIVATE toprope_compiler CLI11::CLI11)
add_dependencies(toprope toprope_runtime)
set_target_properties(toprope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
