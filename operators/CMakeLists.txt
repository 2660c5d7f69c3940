optimise_lightly()
# What the builder and the library both know about operators and packages.
file(GLOB model CONFIGURE_DEPENDS model/*.cpp)
add_library(toprope_operator_model STATIC ${model})
target_link_libraries(toprope_operator_model PUBLIC toprope_common)

folder_sources(sources)
list(REMOVE_ITEM sources ${model})
add_library(toprope_operators OBJECT ${sources})
target_link_libraries(toprope_operators PUBLIC toprope_operator_model)
