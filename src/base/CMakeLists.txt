folder_sources(sources)
add_library(toprope_base STATIC ${sources})
compile_by_folder(toprope_base)
target_link_libraries(toprope_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${DW_LIBRARY})
