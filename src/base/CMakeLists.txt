folder_sources(sources)
add_library(toprope_base STATIC ${sources})
compile_by_folder(toprope_base)
# tests/chips links another table in place of this object.
set_source_files_properties(chip.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(toprope_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${DW_LIBRARY})
