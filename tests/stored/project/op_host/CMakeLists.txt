file(GLOB ops_srcs CONFIGURE_DEPENDS *.cpp *.cc)
npu_op_code_gen(SRC ${ops_srcs} PACKAGE ${package_name} OUT_DIR ${ASCEND_AUTOGEN_PATH})

file(GLOB aclnn_srcs ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
file(GLOB proto_srcs ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
npu_op_library(cust_opapi ACLNN ${aclnn_srcs})
npu_op_library(cust_op_proto GRAPH ${ops_srcs} ${proto_srcs})
npu_op_library(cust_optiling TILING ${ops_srcs})
npu_op_package_add(${package_name} LIBRARY cust_opapi cust_op_proto cust_optiling)
