file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(toprope_compiler STATIC ${sources})
compile_by_folder(toprope_compiler)
target_link_libraries(toprope_compiler PUBLIC toprope_base)

add_subdirectory(plugin)
add_dependencies(toprope_compiler toprope_plugin)
