host_tests(robustness_tests SOURCES cache_test.cpp disk_test.cpp limits_test.cpp stopping_test.cpp)

add_library(faulty_disk MODULE faulty_disk.cpp)
target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(robustness_tests faulty_disk)
target_compile_definitions(robustness_tests PRIVATE FAULTY_DISK_LIBRARY="$<TARGET_FILE:faulty_disk>")
