#include "compiler/invented_names.h"

#include "base/text.h"

namespace toprope::compiler {
namespace {

struct Invention {
    std::string_view names;  // separated by spaces
    std::string_view remedy;
};

constexpr Invention kInventions[] = {
    {"ascendc.h ascend_c.h AscendC.h",
     "include kernel_operator.h; sources end in .asc, and a kernel is declared __global__ __aicore__ with __gm__ "
     "pointers"},
    {"lib_api.h", "include lib/matmul_intf.h for AscendC::Matmul, or kernel_operator.h for AscendC::Mmad"},
    {"tiking_pub_api.h", "include register/op_def_registry.h, and derive the operator from ops::OpDef"},
    {"GetUbBlock", "take UB with TPipe::InitBuffer and AllocTensor, or with LocalMemAllocator"},
    {"GetUbSize", "ask on the host, with PlatformAscendC::GetCoreMemSize(CoreMemType::UB, bytes)"},
    {"CopyIn CopyOut CopyInA CopyInB CopyOutC",
     "samples define such a function themselves; copy with AscendC::DataCopy, or DataCopyPad for any length"},
    {"matmul_t", "a product's sizes are in a TCubeTiling for AscendC::Matmul, or in MmadParams for AscendC::Mmad"},
    {"MatMul MatMulSmall MatMulTile",
     "multiply with an AscendC::Matmul object from lib/matmul_intf.h, or with AscendC::Mmad on L0A and L0B"},
    {"get_global_id get_local_id get_group_id get_row_idx get_col_idx",
     "a kernel runs once for each block, not for each element: choose its rows from AscendC::GetBlockIdx() and "
     "GetBlockNum()"},
    {"aclMalloc", "call aclrtMalloc, from acl/acl.h"},
    {"aclMemcpy", "call aclrtMemcpy, from acl/acl.h"},
    {"aclMemset", "call aclrtMemset, from acl/acl.h"},
    {"aclFree", "call aclrtFree, from acl/acl.h"},
    {"GetNodeFromTensor", "declare inputs in an ops::OpDef, with Input(\"name\")"},
    {"davinci", "choose the chip with --npu-arch=dav-2201, or in CMake with find_package(ASC)"},
};

}  // namespace

std::optional<std::string_view> real_counterpart(std::string_view name) {
    for (const Invention& invention : kInventions) {
        if (is_one_of(name, split(invention.names, ' '))) return invention.remedy;
    }
    return std::nullopt;
}

}  // namespace toprope::compiler
