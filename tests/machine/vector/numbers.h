// The tests' own model of the chip's number formats. It shares no code with the product.
#pragma once

#include <cstdint>
#include <random>
#include <type_traits>

#include "kernel_operator.h"

namespace vector_test {

using AscendC::RoundMode;

// Holds every value of every format exactly, 64-bit integers included.
using Real = long double;

struct Format {
    const char* name;
    uint32_t bits;
    bool is_signed = true;
    int fraction_bits = 0;  // none in an integer

    bool is_float() const { return fraction_bits != 0; }
    uint64_t all_bits() const { return UINT64_MAX >> (64 - bits); }
    uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }
    uint64_t infinity() const { return sign_bit() - (uint64_t{1} << fraction_bits); }
    uint32_t bytes() const { return bits / 8; }
    uint32_t per_block() const { return 256 / bits; }
    uint32_t per_repeat() const { return 2048 / bits; }
    // The same bits as a plain number, for calls that must not change even a NaN's payload.
    Format raw() const { return {name, bits, false}; }
};

template <class T>
constexpr Format format_of() {
    if (std::is_same_v<T, half>) return {"half", 16, true, 10};
    if (std::is_same_v<T, bfloat16_t>) return {"bfloat16_t", 16, true, 7};
    if (std::is_same_v<T, float>) return {"float", 32, true, 23};
    if (std::is_same_v<T, AscendC::int4b_t>) return {"int4b_t", 4};
    if (std::is_same_v<T, int8_t>) return {"int8_t", 8};
    if (std::is_same_v<T, uint8_t>) return {"uint8_t", 8, false};
    if (std::is_same_v<T, int16_t>) return {"int16_t", 16};
    if (std::is_same_v<T, uint16_t>) return {"uint16_t", 16, false};
    if (std::is_same_v<T, int32_t>) return {"int32_t", 32};
    if (std::is_same_v<T, uint32_t>) return {"uint32_t", 32, false};
    return {"int64_t", 64};
}

template <class T>
T with_bits(uint64_t bits) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return value;
}

Real decode(const Format& format, uint64_t bits);
// Without saturation an integer wraps. With it, a 16-bit float is clamped too, and its NaN becomes zero.
uint64_t encode(const Format& format, Real value, bool saturate = false, RoundMode mode = RoundMode::CAST_RINT);
Real rounded(const Format& format, Real value, bool saturate = false);
Real whole_number(Real value, RoundMode mode);

// A NaN wins, and +0 is above -0.
Real larger(Real a, Real b);
Real smaller(Real a, Real b);

// Small, finite, and often equal to one another or halfway between whole numbers.
uint64_t tame_value(const Format& format, std::mt19937_64& random);
// Anything, with the format's edges well represented.
uint64_t wild_value(const Format& format, std::mt19937_64& random);

}  // namespace vector_test
