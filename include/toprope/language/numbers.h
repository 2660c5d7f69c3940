// The narrow number types of the language. Usable from C++11.
#pragma once

#include <cstdint>

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using half = __fp16;
#else
using half = _Float16;
#endif

class bfloat16_t {
public:
    bfloat16_t() = default;

    template <class Number, class = decltype(static_cast<float>(Number()))>
    constexpr bfloat16_t(Number value) : bits_(round(__builtin_bit_cast(uint32_t, static_cast<float>(value)))) {}

    constexpr operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits_) << 16U); }

private:
    // To nearest, ties to even. A NaN stays one.
    static constexpr uint16_t round(uint32_t bits) {
        return static_cast<uint16_t>((bits & 0x7FFFFFFFU) > 0x7F800000U
                                         ? (bits >> 16U) | 0x40U
                                         : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
    }

    uint16_t bits_;
};
