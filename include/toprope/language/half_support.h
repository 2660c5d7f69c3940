// What the standard library has for float and lacks for half.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>

#include "toprope/language/numbers.h"

template <class Traits, class T, std::enable_if_t<std::is_same_v<T, half>, int> = 0>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, T value) {
    return stream << static_cast<float>(value);
}

namespace toprope {

// The limits of a 16-bit IEEE-style format with `kFraction` stored fraction bits.
template <class T, int kFraction>
struct NarrowLimits : std::numeric_limits<float> {
    static constexpr int digits = kFraction + 1;
    static constexpr int digits10 = kFraction * 301 / 1000;
    static constexpr int max_digits10 = 2 + digits * 301 / 1000;
    static constexpr int max_exponent = 1 << (14 - kFraction);
    static constexpr int min_exponent = 3 - max_exponent;
    static constexpr int max_exponent10 = max_exponent * 301 / 1000;
    static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;

    static constexpr T min() noexcept { return from_bits(kUnit); }
    static constexpr T max() noexcept { return from_bits(kInfinity - 1); }
    static constexpr T lowest() noexcept { return from_bits(0x8000 + kInfinity - 1); }
    static constexpr T epsilon() noexcept { return from_bits((max_exponent - 1 - kFraction) * kUnit); }
    static constexpr T round_error() noexcept { return from_bits((max_exponent - 2) * kUnit); }
    static constexpr T infinity() noexcept { return from_bits(kInfinity); }
    static constexpr T quiet_NaN() noexcept { return from_bits(kInfinity + kUnit / 2); }
    static constexpr T signaling_NaN() noexcept { return from_bits(kInfinity + kUnit / 4); }
    static constexpr T denorm_min() noexcept { return from_bits(1); }

private:
    static constexpr int kUnit = 1 << kFraction;
    static constexpr int kInfinity = 0x8000 - kUnit;
    static constexpr T from_bits(int bits) { return __builtin_bit_cast(T, static_cast<uint16_t>(bits)); }
};

}  // namespace toprope

// From version 13, libstdc++ has its own when the compiler offers std::float16_t.
#if !defined(__STDCPP_FLOAT16_T__)
template <>
struct std::numeric_limits<half> : toprope::NarrowLimits<half, 10> {};
#endif
template <>
struct std::numeric_limits<bfloat16_t> : toprope::NarrowLimits<bfloat16_t, 7> {};
