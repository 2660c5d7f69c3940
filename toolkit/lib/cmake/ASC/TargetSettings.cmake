# The settings of a target, which projects use with ascendc.cmake and with find_package(ASC).

# The scope is optional in these three.
function(toprope_scoped result)
    if(NOT ARGV1 MATCHES "^(PRIVATE|PUBLIC|INTERFACE)$")
        list(PREPEND ARGN PRIVATE)
    endif()
    set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

function(ascendc_compile_definitions target)
    toprope_scoped(arguments ${ARGN})
    target_compile_definitions(${target} ${arguments})
endfunction()

function(ascendc_compile_options target)
    toprope_scoped(arguments ${ARGN})
    # CMake would drop the second -mllvm as a repeat.
    string(REGEX REPLACE "-mllvm[; ]+([^;]+)" "SHELL:-mllvm \\1" arguments "${arguments}")
    target_compile_options(${target} ${arguments})
endfunction()

function(ascendc_include_directories target)
    toprope_scoped(arguments ${ARGN})
    target_include_directories(${target} ${arguments})
endfunction()
