// The few primitives that all of SIMT's conversions and narrow arithmetic are made of.
#pragma once

#include <limits>

#include "toprope/abi/simt.h"
#include "toprope/language/half_support.h"
#include "toprope/simt/types.h"

namespace toprope::simt {

using abi::Rounding;

// Documented: a NaN is passed over, and -0 is less than +0.
template <class T>
T larger(T x, T y) {
    if (x == y) return __builtin_signbit(static_cast<float>(x)) != 0 ? y : x;
    return x > y || __builtin_isnan(static_cast<float>(y)) ? x : y;
}

template <class T>
T smaller(T x, T y) {
    if (x == y) return __builtin_signbit(static_cast<float>(x)) != 0 ? x : y;
    return x < y || __builtin_isnan(static_cast<float>(y)) ? x : y;
}

// Documented: saturation turns an infinity into the largest finite value, and a NaN into zero.
template <class T>
T saturated(T value, bool saturates) {
    if (!saturates) return value;
    const auto wide = static_cast<float>(value);
    if (__builtin_isfinite(wide)) return value;
    return wide > 0 ? std::numeric_limits<T>::max() : wide < 0 ? std::numeric_limits<T>::lowest() : T(0);
}

template <Rounding kRounding>
float whole(float x) {
    if constexpr (kRounding == Rounding::Floor) return __builtin_floorf(x);
    if constexpr (kRounding == Rounding::Ceil) return __builtin_ceilf(x);
    if constexpr (kRounding == Rounding::Away) return __builtin_roundf(x);
    if constexpr (kRounding == Rounding::Trunc) return __builtin_truncf(x);
    return __builtin_rintf(x);
}

// Exact, or else with its last bit set, so that rounding it again is as good as rounding once.
template <class T>
double widened(T value) {
    if constexpr (sizeof(T) == 8 && std::is_integral_v<T>) {
        constexpr T kExact = T{1} << 53U;
        constexpr T kLowBits = 0x7FF;
        const bool is_exact = (value < kExact && (value >= 0 || value > T{0} - kExact)) || (value & kLowBits) == 0;
        return static_cast<double>(is_exact ? value : (value & ~kLowBits) | (kLowBits + 1));
    } else {
        return static_cast<double>(value);
    }
}

template <class T>
T rounded_to(double value, Rounding rounding) {
    constexpr abi::Type kType = std::is_same_v<T, half> ? abi::Type::F16
                                : kIsNarrow<T>          ? abi::Type::BF16
                                                        : abi::Type::F32;
    return static_cast<T>(abi::simt::round_to(kType, value, rounding));
}

// Documented: to its own type a float becomes a whole number; an integer always saturates, and a float never does.
template <class To, Rounding kRounding, bool kAsksToSaturate = false, class From>
To convert(From value) {
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        const float number = whole<kRounding>(static_cast<float>(value));
        if (number >= static_cast<float>(Limits::max())) return Limits::max();
        if (number <= static_cast<float>(Limits::min())) return Limits::min();
        return __builtin_isnan(number) ? 0 : static_cast<To>(number);
    } else {
        To result;
        if constexpr (std::is_same_v<To, From>) {
            result = static_cast<To>(whole<kRounding>(static_cast<float>(value)));
        } else if constexpr (kRounding == Rounding::Even && !std::is_integral_v<From>) {
            result = static_cast<To>(static_cast<float>(value));
        } else {
            result = rounded_to<To>(widened(value), kRounding);
        }
        const abi::simt::State& now = abi::simt::state;
        return saturated(result, kIsNarrow<To> && (kAsksToSaturate ? now.saturates_if_asked : now.saturates));
    }
}

}  // namespace toprope::simt
