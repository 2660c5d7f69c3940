// The 8-bit and 4-bit floats, and the one place where values are rounded to them.
#pragma once

#include <cstdint>

#include "toprope/abi/types.h"

namespace toprope::abi {

// `type` is one of the 8-bit or 4-bit floats; a 4-bit one is the low half of `bits`.
TOPROPE_API float widen_small_float(Type type, uint8_t bits);
// With `saturates`, what is too large becomes the largest finite value and a NaN becomes zero.
TOPROPE_API uint8_t round_to_small_float(Type type, float value, Rounding rounding, bool saturates);

}  // namespace toprope::abi

namespace toprope {

template <abi::Type kType>
struct SmallFloat {
    SmallFloat() = default;

    template <class Number, class = decltype(static_cast<float>(Number()))>
    SmallFloat(Number value)
        : bits(abi::round_to_small_float(kType, static_cast<float>(value), abi::Rounding::None, false)) {}

    operator float() const { return abi::widen_small_float(kType, bits); }

    uint8_t bits;
};

// Two 4-bit numbers in a byte, the first in its low half.
template <abi::Type kType>
struct NibblePair {
    uint8_t bits;
};

template <class T>
inline constexpr abi::Type kSmallType = abi::Type::Other;
template <abi::Type kType>
inline constexpr abi::Type kSmallType<SmallFloat<kType>> = kType;
template <abi::Type kType>
inline constexpr abi::Type kSmallType<NibblePair<kType>> = kType;

}  // namespace toprope

using fp8_e4m3fn_t = toprope::SmallFloat<toprope::abi::Type::F8E4M3>;
using fp8_e5m2_t = toprope::SmallFloat<toprope::abi::Type::F8E5M2>;
using fp8_e8m0_t = toprope::SmallFloat<toprope::abi::Type::F8E8M0>;
using hifloat8_t = toprope::SmallFloat<toprope::abi::Type::HiF8>;
using fp4x2_e2m1_t = toprope::NibblePair<toprope::abi::Type::F4E2M1>;
using fp4x2_e1m2_t = toprope::NibblePair<toprope::abi::Type::F4E1M2>;
using int4x2_t = toprope::NibblePair<toprope::abi::Type::I4>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

namespace AscendC {
using ::fp8_e8m0_t;
}  // namespace AscendC
