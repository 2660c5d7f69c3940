folder_sources(sources)
add_library(toprope_common STATIC ${sources})
target_link_libraries(toprope_common PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
