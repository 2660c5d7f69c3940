host_tests(project_tests SOURCES generator_test.cpp flows_test.cpp)
