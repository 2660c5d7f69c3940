cmake_minimum_required(VERSION 3.22)
project(toprope VERSION 0.1.0 DESCRIPTION "Ascend C without the NPU" LANGUAGES CXX)

option(TOPROPE_TESTS "Build the tests, which need GoogleTest and RapidCheck" OFF)
option(TOPROPE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Variants.cmake)

include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_definitions(
    TOPROPE_VERSION="${PROJECT_VERSION}"
    TOPROPE_VERSION_MAJOR=${PROJECT_VERSION_MAJOR}
    TOPROPE_VERSION_MINOR=${PROJECT_VERSION_MINOR}
    TOPROPE_VERSION_PATCH=${PROJECT_VERSION_PATCH})
# Results must not depend on whether the host CPU fuses a multiply and an add, and memory is read as many types.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-strict-aliasing $<$<BOOL:${TOPROPE_WERROR}>:-Werror>)

# GCC 12 raises these inside std::string.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-restrict>")

# The build tree has the install's layout, so that bin/toprope works in both.
set(TOOLKIT_PATH lib/toprope)
set(TOOLKIT_DIR ${PROJECT_BINARY_DIR}/${TOOLKIT_PATH})

# Sets `variable` to every C++ source under the current folder.
macro(folder_sources variable)
    file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
endmacro()

# For a folder whose time goes to files and child processes: its code then compiles in half the time.
macro(optimise_lightly)
    add_compile_options($<$<CONFIG:Release>:-O1>)
endmacro()

# Reading headers is most of the compiler's work, so the sources of each folder are compiled as one. Their private
# names must therefore differ. A source with options of its own is compiled alone.
function(compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        get_filename_component(folder ${source} DIRECTORY)
        get_filename_component(group ${folder} NAME)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

add_subdirectory(src/base)
add_subdirectory(src/machine)
add_subdirectory(src/check)
add_subdirectory(src/profile)
add_subdirectory(src/highlevel)
add_subdirectory(src/runtime)
if(NOT TOPROPE_MACHINE_ONLY_WITH)
    add_subdirectory(src/transport)
    add_subdirectory(src/operator_engine)
    add_subdirectory(src/operator_engine/graph)
    add_subdirectory(src/compiler)
    add_subdirectory(src/project/builder)
    add_subdirectory(src/project/generator)
    add_subdirectory(src/cli)
    add_subdirectory(ops)
    include(tools/cmake/Toolkit.cmake)
    include(tools/cmake/HeaderAliases.cmake)
    include(tools/cmake/Python.cmake)
    include(tools/cmake/Packages.cmake)
endif()
tune_variant()

if(TOPROPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
