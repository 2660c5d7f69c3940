folder_sources(sources)
add_library(toprope_check OBJECT ${sources})
target_link_libraries(toprope_check PUBLIC toprope_base Boost::context)
