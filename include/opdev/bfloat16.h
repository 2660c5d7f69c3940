// bfloat16 for host code, which cannot compute with the device's type. Usable from C++11.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "toprope/language/narrow_bits.h"

namespace op {

// Arithmetic between two of these rounds its result. With another number it is float's.
struct bfloat16 {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }

    constexpr bfloat16() : value(0) {}
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}

    template <class Number, class = decltype(static_cast<float>(Number()))>
    bfloat16(const Number& number) {
        const auto wide = static_cast<float>(number);
        uint32_t bits = 0;
        std::memcpy(&bits, &wide, sizeof bits);
        value = toprope::round_to_bfloat16_bits(bits);
    }

    operator float() const {
        const uint32_t bits = uint32_t{value} << 16U;
        float wide = 0;
        std::memcpy(&wide, &bits, sizeof wide);
        return wide;
    }

    bfloat16& operator+=(float other) { return *this = float{*this} + other; }
    bfloat16& operator-=(float other) { return *this = float{*this} - other; }
    bfloat16& operator*=(float other) { return *this = float{*this} * other; }
    bfloat16& operator/=(float other) { return *this = float{*this} / other; }

    static bfloat16 round_to_bfloat16(float number) { return number; }
    static constexpr bfloat16 epsilon() { return {0x3C00, from_bits()}; }
    static constexpr bfloat16 highest() { return {0x7F7F, from_bits()}; }
    static constexpr bfloat16 lowest() { return {0xFF7F, from_bits()}; }
    static constexpr bfloat16 min_positive_normal() { return {0x0080, from_bits()}; }
    constexpr bool IsZero() const { return (value & 0x7FFFU) == 0; }

    uint16_t value;
};

struct tagFp16;

// Templates, so that no other number is converted to reach them.
#define TOPROPE_ROUNDED(symbol)                                                                           \
    template <class T>                                                                                    \
    typename std::enable_if<std::is_same<T, bfloat16>::value || std::is_same<T, tagFp16>::value, T>::type \
    operator symbol(const T& left, const T& right) {                                                      \
        return static_cast<float>(left) symbol static_cast<float>(right);                                 \
    }
TOPROPE_ROUNDED(+)
TOPROPE_ROUNDED(-)
TOPROPE_ROUNDED(*)
TOPROPE_ROUNDED(/)
#undef TOPROPE_ROUNDED

}  // namespace op
