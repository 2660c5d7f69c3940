# Builds that only test toprope: under a sanitizer, or for another CPU. tools/dev/ sets these up.
set(TOPROPE_SANITIZE "" CACHE STRING "address (with undefined behaviour and the fuzzers) or thread; needs clang")
set(TOPROPE_MACHINE_ONLY_WITH "" CACHE FILEPATH
    "Build only the machine, the runtime and their tests, whose kernels this toprope command compiles")

if(TOPROPE_SANITIZE)
    if(NOT TOPROPE_SANITIZE MATCHES "^(address|thread)$" OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
        message(FATAL_ERROR "TOPROPE_SANITIZE is address or thread, and needs clang as the compiler.")
    endif()
    string(REPLACE address address,undefined sanitizers ${TOPROPE_SANITIZE})
    string(TOUPPER ${TOPROPE_SANITIZE} name)
    add_compile_definitions(TOPROPE_SANITIZE_${name})
    # The two that are left out need every caller to be instrumented, and kernels are not. A core's frames must be on
    # its own stack, where the machine hashes and copies them.
    add_compile_options(-fsanitize=${sanitizers} -fno-sanitize=function,vptr -fno-omit-frame-pointer
        $<$<STREQUAL:${TOPROPE_SANITIZE},address>:-fsanitize-address-use-after-return=never>)
    # clang 19 warns of libstdc++ 12's own use of get_temporary_buffer.
    add_compile_options(-Wno-deprecated-declarations)
    # Programs that are not instrumented load the library too, so the sanitizer is a shared library.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
        OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-fsanitize=${sanitizers} -shared-libsan LINKER:-rpath,${resources}/lib/linux)
endif()

if(TOPROPE_MACHINE_ONLY_WITH)
    add_executable(toprope IMPORTED GLOBAL)
    set_target_properties(toprope PROPERTIES IMPORTED_LOCATION ${TOPROPE_MACHINE_ONLY_WITH})
    foreach(part operator_model operators graph)
        add_library(toprope_${part} INTERFACE)
    endforeach()
endif()

# The build type Quick is for trees that are built to be run once. Only the parts with hot loops are optimised.
set(CMAKE_CXX_FLAGS_QUICK "-g1")

# For when the targets exist.
function(tune_variant)
    foreach(part base machine check profile highlevel operator_model operators graph runtime compiler builder generator)
        if(NOT TARGET toprope_${part})
            continue()
        endif()
        get_target_property(type toprope_${part} TYPE)
        if(type STREQUAL INTERFACE_LIBRARY OR NOT CMAKE_BUILD_TYPE STREQUAL Quick)
            continue()
        endif()
        if(part STREQUAL compiler)
            target_compile_options(toprope_${part} PRIVATE -O1)
        elseif(part STREQUAL machine AND NOT TOPROPE_SANITIZE STREQUAL thread)
            file(GLOB simd ${PROJECT_SOURCE_DIR}/src/machine/simd/*.cpp)
            set_source_files_properties(${simd} TARGET_DIRECTORY toprope_machine
                PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
        endif()
        if(TOPROPE_SANITIZE STREQUAL address AND part MATCHES "base|operator|graph|compiler|generator")
            target_compile_options(toprope_${part} PRIVATE -fsanitize=fuzzer-no-link)
        endif()
        target_precompile_headers(toprope_${part} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory>
            <mutex> <string> <vector> <fmt/format.h>)
        if(part MATCHES "operators|graph|builder|generator")
            target_precompile_headers(toprope_${part} PRIVATE <nlohmann/json.hpp>)
        endif()
    endforeach()
endfunction()
