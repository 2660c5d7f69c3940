// AscendC::Std's scalar arithmetic.
#pragma once

#include "toprope/language/builtins.h"

namespace AscendC::Std {

using toprope::scalar_builtins::abs, toprope::scalar_builtins::sqrt;

// Documented: truncated, and meaningless for a negative number.
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
constexpr T sqrt(T value) {
    uint64_t root = 0;
    for (uint64_t bit = uint64_t{1} << 31U; bit != 0; bit >>= 1U) {
        if ((root | bit) * (root | bit) <= static_cast<uint64_t>(value)) root |= bit;
    }
    return static_cast<T>(root);
}

template <class A, class B>
constexpr auto ceil_div(const A& value, const B& unit) {
    return (value + unit - 1) / unit;
}

template <class A, class B>
constexpr auto ceil_align(const A& value, const B& unit) {
    return ceil_div(value, unit) * unit;
}

}  // namespace AscendC::Std
