include(GoogleTest)

add_library(test_support STATIC support/sandbox.cpp)
target_link_libraries(test_support PUBLIC GTest::gmock_main)
target_compile_definitions(test_support PRIVATE
    TOPROPE_BUILD_DIR="${PROJECT_BINARY_DIR}" TOPROPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Tests in plain C++, which drive the built commands or link parts of the product.
function(host_tests name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(${name} ${ARG_SOURCES})
    target_link_libraries(${name} PRIVATE test_support ${ARG_LIBRARIES})
    add_dependencies(${name} toprope toprope_runtime)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
        PROPERTIES ENVIRONMENT ASCEND_PROCESS_LOG_PATH=${CMAKE_CURRENT_BINARY_DIR}/log)
endfunction()

# Tests with kernels in them, built by `toprope cc` as a user's program is. The caller adds them with add_test().
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
function(kernel_tests name)
    file(GLOB local_headers CONFIGURE_DEPENDS *.h)
    foreach(source IN LISTS ARGN)
        set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
        add_custom_command(OUTPUT ${object}
            COMMAND toprope cc -std=c++20 -O1 -I${PROJECT_SOURCE_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
            DEPENDS ${source} ${local_headers} ${public_headers} toprope
            COMMENT "Building ${source} with toprope cc")
        list(APPEND objects ${object})
    endforeach()
    add_executable(${name} ${objects})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(${name} PRIVATE toprope_runtime rapidcheck GTest::gmock_main)
endfunction()

# Tests are compiled once and run briefly, so optimising them costs more than it saves.
add_compile_options(-O0)
add_subdirectory(check)
add_subdirectory(runtime)
add_subdirectory(toolchain)
add_subdirectory(vector)
