# What every way of using toprope from CMake shares: the toolkit's place, and the target toprope::runtime.
get_filename_component(TOPROPE_TOOLKIT "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)

if(NOT TARGET toprope::runtime)
    add_library(toprope::runtime INTERFACE IMPORTED GLOBAL)
    # The run path is a link option, so that it survives `cmake --install`.
    set_target_properties(toprope::runtime PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${TOPROPE_TOOLKIT}/include"
        INTERFACE_LINK_DIRECTORIES "${TOPROPE_TOOLKIT}/lib64"
        INTERFACE_LINK_LIBRARIES "${TOPROPE_TOOLKIT}/lib64/libtoprope.so"
        INTERFACE_LINK_OPTIONS "-Wl,-rpath,${TOPROPE_TOOLKIT}/lib64/.")
endif()
