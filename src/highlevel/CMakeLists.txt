folder_sources(sources)
add_library(toprope_highlevel OBJECT ${sources})
target_link_libraries(toprope_highlevel PUBLIC toprope_base)
