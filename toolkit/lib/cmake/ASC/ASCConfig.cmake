# find_package(ASC): makes ASC a language that project() and enable_language() accept.
get_filename_component(TOPROPE_TOOLKIT "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# For the project's C++ sources, and for the libraries that it links by name.
include_directories(SYSTEM "${TOPROPE_TOOLKIT}/include")
link_directories("${TOPROPE_TOOLKIT}/lib64")

include("${CMAKE_CURRENT_LIST_DIR}/KernelLibraries.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/OperatorPackages.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TargetSettings.cmake")
