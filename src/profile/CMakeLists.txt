folder_sources(sources)
add_library(toprope_profile OBJECT ${sources})
target_link_libraries(toprope_profile PUBLIC toprope_base)
