optimise_lightly()
folder_sources(sources)
add_library(toprope_generator STATIC ${sources})
target_link_libraries(toprope_generator PUBLIC toprope_compiler toprope_operator_model)
