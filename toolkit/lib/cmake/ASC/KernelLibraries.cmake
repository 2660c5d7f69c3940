# ascendc_library and its kin: libraries of kernels that a host compiler's code launches.

function(toprope_kernel_library target type)
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../toprope/Runtime.cmake")
    add_library(${target} ${type} ${ARGN})
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
    # In place of the folder's add_compile_options, which are for the host's compiler.
    set_property(TARGET ${target} PROPERTY COMPILE_OPTIONS --launch-functions)
    if(SOC_VERSION)
        target_compile_options(${target} PRIVATE --npu-soc=${SOC_VERSION})
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES toprope::runtime)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES toprope::runtime)
endfunction()

# Writes aclrtlaunch_NAME.h for each kernel, before anything that links the library is compiled.
function(toprope_launch_headers target)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/include/${target}")
    file(MAKE_DIRECTORY "${folder}")
    set(sources "")
    foreach(source IN LISTS ARGN)
        get_filename_component(source "${source}" ABSOLUTE)
        list(APPEND sources "${source}")
    endforeach()
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    separate_arguments(flags UNIX_COMMAND "${CMAKE_ASC_FLAGS}")
    # It runs in every build, since which headers it makes is not known beforehand. Unchanged ones keep their time.
    add_custom_target(${target}_launch_headers
        COMMAND "${CMAKE_ASC_COMPILER}" --launch-headers -o "${folder}" ${flags}
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
            "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,EXCLUDE,^SHELL:-mllvm>" -x asc ${sources}
        DEPENDS ${sources}
        COMMAND_EXPAND_LISTS VERBATIM)
    add_dependencies(${target} ${target}_launch_headers)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
    install(DIRECTORY "${folder}" DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

function(ascendc_library target type)
    if(NOT type MATCHES "^(STATIC|SHARED)$")
        message(FATAL_ERROR "ascendc_library(${target} ...) needs STATIC or SHARED before its sources, not '${type}'.")
    endif()
    toprope_kernel_library(${target} ${type} ${ARGN})
    include(GNUInstallDirs)
    toprope_launch_headers(${target} ${ARGN})
    install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# The file that aclrtBinaryLoadFromFile takes.
function(ascendc_fatbin_library target)
    toprope_kernel_library(${target} MODULE ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ".o")
    install(TARGETS ${target} LIBRARY DESTINATION fatbin/${target})
endfunction()
