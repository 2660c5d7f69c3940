// What Reciprocal and Rsqrt give on chips that estimate them.
#pragma once

#include <cmath>

#include "numbers.h"

namespace vector_test {

// The Arm architecture's RecipEstimate and RecipSqrtEstimate, in whole numbers.
inline Real reciprocal_estimate(Real value) {
    if (!std::isfinite(value) || value == 0) return 1 / value;
    int exponent = 0;
    const auto scaled = static_cast<int>(std::frexp(std::fabs(value), &exponent) * 512);
    const int estimate = ((1 << 19) / (2 * scaled + 1) + 1) / 2;
    return std::copysign(std::ldexp(static_cast<Real>(estimate), -8 - exponent), value);
}

inline Real root_estimate(Real value) {
    if (!std::isfinite(value) || value <= 0) return 1 / std::sqrt(value);
    int exponent = 0;
    const auto scaled = static_cast<int64_t>(std::frexp(value, &exponent) * 256);
    const bool is_odd = exponent % 2 != 0;
    const int64_t middle = (2 * scaled + 1) * (is_odd ? 1 : 2);
    int64_t root = 512;
    while (middle * (root + 1) * (root + 1) < (1 << 28)) ++root;
    const int64_t estimate = (root + 1) / 2;
    return std::ldexp(static_cast<Real>(estimate), -8 - (exponent + (is_odd ? 1 : 0)) / 2);
}

}  // namespace vector_test
