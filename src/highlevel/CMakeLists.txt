folder_sources(sources)
add_library(toprope_highlevel OBJECT ${sources})
compile_by_folder(toprope_highlevel)
target_link_libraries(toprope_highlevel PUBLIC toprope_base)
