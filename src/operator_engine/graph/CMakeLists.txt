optimise_lightly()
folder_sources(sources)
add_library(toprope_graph OBJECT ${sources})
target_link_libraries(toprope_graph PUBLIC toprope_operator_model)
