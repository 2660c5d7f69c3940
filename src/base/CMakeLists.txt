folder_sources(sources)
add_library(toprope_base STATIC ${sources})
target_link_libraries(toprope_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${DW_LIBRARY})
