folder_sources(sources)
add_library(toprope_check OBJECT ${sources})
compile_by_folder(toprope_check)
target_link_libraries(toprope_check PUBLIC toprope_base Boost::context)

# An instruction's fields have just been stored one by one, and a load that spans two of them would stall.
set_source_files_properties(races/race_checker.cpp definedness/definedness_checker.cpp PROPERTIES
    COMPILE_OPTIONS -fno-tree-slp-vectorize)
