include("${CMAKE_CURRENT_LIST_DIR}/../../../../lib/cmake/tikicpulib/tikicpulibConfig.cmake")
