cmake_minimum_required(VERSION 3.19)
project(opp LANGUAGES CXX)
find_package(ASC REQUIRED HINTS $ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake)

set(vendor_name customize CACHE STRING "The package's name")
set(package_name ${vendor_name})
if(ASCEND_PACK_SHARED_LIBRARY)
    npu_op_package(${package_name} TYPE SHARED CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR}/op_api)
else()
    npu_op_package(${package_name} TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
endif()

add_subdirectory(op_host)
add_subdirectory(op_kernel)
