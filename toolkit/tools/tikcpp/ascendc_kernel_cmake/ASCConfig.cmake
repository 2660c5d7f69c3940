get_filename_component(toprope_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${toprope_here}/../../../lib/cmake/ASC/ASCConfig.cmake")
