// ACL's helpers for number types, and HF32 for operators that run on the CPU.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "acl/acl_base.h"
#include "machine/simd/kernels.h"
#include "runtime/context.h"
#include "toprope/abi/framework.h"

namespace {

template <class To, class From>
To convert(From from, toprope::abi::Type to_type, toprope::abi::Type from_type) {
    To to{};
    toprope::machine::simd::lane_kernel(toprope::abi::VectorOp::Cast, to_type, from_type)(
        reinterpret_cast<char*>(&to), reinterpret_cast<const char*>(&from), nullptr, nullptr, 1, {});
    return to;
}

}  // namespace

// Documented: the exponent of infinity and NaN is taken as an ordinary one.
float aclFloat16ToFloat(aclFloat16 value) {
    constexpr aclFloat16 kExponent = 0x7C00;
    constexpr aclFloat16 kDoubling = 0x0400;
    if ((value & kExponent) == kExponent) return 2 * aclFloat16ToFloat(value - kDoubling);
    return convert<float>(value, toprope::abi::Type::F32, toprope::abi::Type::F16);
}

// Documented: it saturates, and NaN gives the largest value.
aclFloat16 aclFloatToFloat16(float value) {
    constexpr float kLargest = 65504;
    return convert<aclFloat16>(std::isnan(value) ? kLargest : std::clamp(value, -kLargest, kLargest),
                               toprope::abi::Type::F16, toprope::abi::Type::F32);
}

// To nearest, with ties to even.
void topropeRoundToHf32(float* values, size_t count) {
    const uint32_t kept_bits = toprope::runtime::current_device().chip.architecture->hf32_fraction_bits;
    const uint32_t unit = 1U << (std::numeric_limits<float>::digits - 1 - kept_bits);
    for (float& value : std::span(values, count)) {
        const auto bits = std::bit_cast<uint32_t>(value);
        const uint32_t bias = unit / 2 - ((bits & unit) == 0 ? 1 : 0);
        if (!std::isnan(value)) value = std::bit_cast<float>((bits + bias) & ~(unit - 1));
    }
}

size_t aclDataTypeSize(aclDataType type) {
    switch (type) {
        case ACL_INT8:
        case ACL_UINT8:
        case ACL_HIFLOAT8:
        case ACL_FLOAT8_E5M2:
        case ACL_FLOAT8_E4M3FN:
        case ACL_FLOAT8_E8M0:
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
