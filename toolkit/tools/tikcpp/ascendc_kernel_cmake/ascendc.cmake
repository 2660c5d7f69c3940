# What projects include for ascendc_library, if they do not use find_package(ASC).
get_filename_component(toprope_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${toprope_here}/../../../lib/cmake/toprope/Runtime.cmake")
include("${TOPROPE_TOOLKIT}/lib/cmake/toprope/Chip.cmake")
include(GNUInstallDirs)

list(APPEND CMAKE_MODULE_PATH "${TOPROPE_TOOLKIT}/lib/cmake/ASC")
enable_language(ASC)
if(SOC_VERSION)
    toprope_require_chip("${SOC_VERSION}")
endif()

if(NOT TARGET host_intf_pub)
    add_library(host_intf_pub INTERFACE IMPORTED GLOBAL)
    set_target_properties(host_intf_pub PROPERTIES INTERFACE_LINK_LIBRARIES toprope::runtime)
endif()

include("${TOPROPE_TOOLKIT}/lib/cmake/ASC/KernelLibraries.cmake")
include("${TOPROPE_TOOLKIT}/lib/cmake/ASC/TargetSettings.cmake")
