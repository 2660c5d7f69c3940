add_library(toprope_common STATIC
    chip.cpp files.cpp finding.cpp journal.cpp process.cpp suppressions.cpp text.cpp)
target_link_libraries(toprope_common PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
