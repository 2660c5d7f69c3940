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
function(kernel_tests name)
    cmake_parse_arguments(ARG "" "" "FLAGS;LIBRARIES" ${ARGN})
    foreach(source IN LISTS ARG_UNPARSED_ARGUMENTS)
        set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
        add_custom_command(OUTPUT ${object}
            COMMAND toprope cc -std=c++20 -O0 -g0 --no-hooks -Wno-ascendc ${TOPROPE_KERNEL_FLAGS} ${ARG_FLAGS} -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d
                -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
            DEPENDS ${source} toprope $<TARGET_NAME_IF_EXISTS:toprope_plugin>
            DEPFILE ${object}.d
            COMMENT "Building ${source} with toprope cc")
        list(APPEND objects ${object})
    endforeach()
    add_executable(${name} ${objects})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} toprope_runtime rapidcheck GTest::gmock_main)
endfunction()

# Tests are compiled once and run briefly, so optimising them costs more than it saves.
add_compile_options(-O0)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt machine/*/CMakeLists.txt highlevel/*/CMakeLists.txt
    operator_engine/*/CMakeLists.txt)
if(TOPROPE_MACHINE_ONLY_WITH)
    list(FILTER suites INCLUDE REGEX "/(runtime|machine/[a-z]+|math|nn)/CMakeLists.txt$")
endif()
foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
