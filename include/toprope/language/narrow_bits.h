// What the narrow number types are made of, under names that clash with no program's own. Usable from C++11.
#pragma once

#include <cstdint>

namespace toprope {

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
using Binary16 = __fp16;
#else
using Binary16 = _Float16;
#endif

// To nearest, ties to even. A NaN stays one.
constexpr uint16_t round_to_bfloat16_bits(uint32_t bits) {
    return static_cast<uint16_t>((bits & 0x7FFFFFFFU) > 0x7F800000U ? (bits >> 16U) | 0x40U
                                                                    : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

}  // namespace toprope
