host_tests(profile_tests SOURCES command_test.cpp model_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
