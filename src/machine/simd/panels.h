// The innermost work of a matrix product, on operands that have been packed as floats.
#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/simd/lookahead.h"
#include "toprope/abi/cube.h"

namespace toprope::machine::simd {

inline constexpr size_t kPanel = abi::kFractalLines;  // columns of B and of C that lie together
// A panel this deep stays in the host's first cache, and a sum of this many 8-bit products is exact in a float.
inline constexpr size_t kMostDepth = 256;
inline constexpr size_t kDepthGroup = 8;

// Six rows keep the most sums in registers. Fours make up the rest of a multiple of 4.
constexpr size_t rows_in_strip(size_t rows_left) {
    return rows_left == 1 ? 1 : rows_left == 4 || rows_left == 8 ? 4 : 6;
}

enum class Sums : uint8_t { Integers, OfHalves, OfFloats };

// Lines of 16 results. A pitch of zero repeats a line.
template <class Byte>
struct ResultLines {
    Byte* data;
    size_t row_pitch;
    size_t panel_pitch;
};

// c = start + a * b.
struct Panels {
    Sums sums;
    const float* a;  // strips of rows, each as [group][row][kDepthGroup]
    const float* b;  // [panel][k][kPanel]
    size_t count;    // of panels: a power of two, up to panels_at_once()
    size_t rows;
    size_t groups;
    ResultLines<const char> start;
    ResultLines<char> c;
    Lookahead* lookahead;
};

size_t panels_at_once();
void multiply(const Panels& panels);

}  // namespace toprope::machine::simd
