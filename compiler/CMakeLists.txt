add_library(toprope_compiler STATIC
    cache.cpp device_functions.cpp diagnostics.cpp driver.cpp launch_functions.cpp options.cpp response_file.cpp rewrite_launches.cpp
    rewrite_on_chip_memory.cpp rewriter.cpp source_encoding.cpp steps.cpp tokens.cpp toolchain.cpp)
target_link_libraries(toprope_compiler PUBLIC toprope_common)
