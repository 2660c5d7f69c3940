optimise_lightly()
folder_sources(sources)
add_library(toprope_builder STATIC ${sources})
target_link_libraries(toprope_builder PUBLIC toprope_compiler toprope_operator_model ${CMAKE_DL_LIBS})
