folder_sources(sources)
add_library(toprope_profile OBJECT ${sources})
compile_by_folder(toprope_profile)
target_link_libraries(toprope_profile PUBLIC toprope_base)
