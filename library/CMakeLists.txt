folder_sources(sources)
add_library(toprope_library OBJECT ${sources})
target_link_libraries(toprope_library PUBLIC toprope_common)
