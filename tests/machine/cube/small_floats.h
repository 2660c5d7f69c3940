// Codes of the small floats with their values, from the formats' definitions.
#pragma once

#include <cmath>
#include <utility>

#include "kernel_operator.h"

// Turns a random byte into a code whose value is small enough for sums of products to be exact.
template <class T>
std::pair<uint8_t, double> small_float(int random) {
    const int sign = random % 2;
    const int fraction = random / 2 % 8;
    const int exponent = random / 16 % 3 - 1;
    const auto made = [&](int code, double size, int bits) {
        return std::pair(static_cast<uint8_t>(code | sign << (bits - 1)), sign != 0 ? -size : size);
    };
    if constexpr (std::is_same_v<T, fp8_e4m3fn_t>) {
        return made((exponent + 7) << 3 | fraction, std::ldexp(8 + fraction, exponent - 3), 8);
    } else if constexpr (std::is_same_v<T, fp8_e5m2_t>) {
        return made((exponent + 15) << 2 | fraction / 2, std::ldexp(4 + fraction / 2, exponent - 2), 8);
    } else if constexpr (std::is_same_v<T, hifloat8_t>) {
        // The prefix 0001 says that the exponent is zero, and 001 that its sign follows.
        const int prefix = exponent == 0 ? 0b0001 : exponent > 0 ? 0b0010 : 0b0011;
        return made(prefix << 3 | fraction, std::ldexp(8 + fraction, exponent - 3), 8);
    } else if constexpr (std::is_same_v<T, fp4x2_e2m1_t>) {
        constexpr double kSizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
        return made(fraction, kSizes[fraction], 4);
    } else {
        static_assert(std::is_same_v<T, fp4x2_e1m2_t>);
        return made(fraction, fraction / 4.0, 4);
    }
}
