// The narrow number types of the language. Usable from C++11.
#pragma once

#include <cstdint>

#include "toprope/language/narrow_bits.h"

using half = toprope::Binary16;

class bfloat16_t {
public:
    bfloat16_t() = default;

    template <class Number, class = decltype(static_cast<float>(Number()))>
    constexpr bfloat16_t(Number value)
        : bits_(toprope::round_to_bfloat16_bits(__builtin_bit_cast(uint32_t, static_cast<float>(value)))) {}

    constexpr operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits_) << 16U); }

private:
    uint16_t bits_;
};
