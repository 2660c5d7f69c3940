// ACL's helpers for number types.
#include "acl/acl_base.h"
#include "machine/simd/kernels.h"

namespace {

template <class To, class From>
To convert(From from, toprope::abi::Type to_type, toprope::abi::Type from_type) {
    To to{};
    toprope::machine::simd::lane_kernel(toprope::abi::VectorOp::Cast, to_type, from_type)(
        reinterpret_cast<char*>(&to), reinterpret_cast<const char*>(&from), nullptr, nullptr, 1, {});
    return to;
}

}  // namespace

float aclFloat16ToFloat(aclFloat16 value) {
    return convert<float>(value, toprope::abi::Type::F32, toprope::abi::Type::F16);
}

aclFloat16 aclFloatToFloat16(float value) {
    return convert<aclFloat16>(value, toprope::abi::Type::F16, toprope::abi::Type::F32);
}

size_t aclDataTypeSize(aclDataType type) {
    switch (type) {
        case ACL_INT8:
        case ACL_UINT8:
        case ACL_BOOL: return 1;
        case ACL_FLOAT16:
        case ACL_BF16:
        case ACL_INT16:
        case ACL_UINT16: return 2;
        case ACL_FLOAT:
        case ACL_INT32:
        case ACL_UINT32:
        case ACL_COMPLEX32: return 4;
        case ACL_DOUBLE:
        case ACL_INT64:
        case ACL_UINT64:
        case ACL_COMPLEX64: return 8;
        case ACL_COMPLEX128: return 16;
        default: return 0;
    }
}
