// float16 for host code. Usable from C++11.
#pragma once

#include <algorithm>  // published programs use it without including it
#include <cmath>
#include <cstdint>
#include <cstring>

#include "opdev/bfloat16.h"

namespace op {

// Arithmetic between two of these rounds its result. With another number it is float's.
struct tagFp16 {
    constexpr tagFp16() : val(0) {}
    // Assumed: a uint16_t holds the bits, since the reference lists it apart from the other numbers.
    constexpr tagFp16(const uint16_t& bits) : val(bits) {}

    template <class Number, class = decltype(static_cast<float>(Number()))>
    tagFp16(const Number& number) {
        const auto narrow = static_cast<toprope::Binary16>(static_cast<float>(number));
        std::memcpy(&val, &narrow, sizeof val);
    }

    float toFloat() const {
        toprope::Binary16 narrow{};
        std::memcpy(&narrow, &val, sizeof val);
        return static_cast<float>(narrow);
    }
    double toDouble() const { return toFloat(); }
    operator float() const { return toFloat(); }

    tagFp16& operator+=(float other) { return *this = toFloat() + other; }
    tagFp16& operator-=(float other) { return *this = toFloat() - other; }
    tagFp16& operator*=(float other) { return *this = toFloat() * other; }
    tagFp16& operator/=(float other) { return *this = toFloat() / other; }

    constexpr int IsInf() const { return val == 0x7C00 ? 1 : val == 0xFC00 ? -1 : 0; }

    uint16_t val;
};

using fp16_t = tagFp16;

}  // namespace op
