folder_sources(sources)
add_library(toprope_compiler STATIC ${sources})
target_link_libraries(toprope_compiler PUBLIC toprope_base)
