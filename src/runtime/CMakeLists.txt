folder_sources(sources)
add_library(toprope_runtime SHARED ${sources})
compile_by_folder(toprope_runtime)
target_link_libraries(toprope_runtime PRIVATE toprope_machine toprope_check toprope_profile toprope_highlevel
    toprope_operators toprope_graph toprope_operator_model)
# These spend their time on messages and files, and compile in half the time.
set_source_files_properties(hccl/communicators.cpp hccl/meeting.cpp hccl/messages.cpp hccl/rank_table.cpp
    PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# Its threads outlive any dlclose, so it must stay loaded.
target_link_options(toprope_runtime PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:-Bsymbolic-functions)
set_target_properties(toprope_runtime PROPERTIES
    OUTPUT_NAME toprope
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${TOOLKIT_DIR}/lib64)
