host_tests(robustness_tests SOURCES cache_test.cpp disk_test.cpp limits_test.cpp stopping_test.cpp)
