// How much of the cube core's memories a tiling takes. The host's plans, constant tilings and the engine share this.
#pragma once

#include <cstdint>

#include "toprope/matmul/tiling_data.h"

namespace toprope::matmul {

using Tiling = AscendC::tiling::TCubeTiling;

inline constexpr int64_t kFractalRows = 16;
inline constexpr int64_t kAccumulatorBytes = 4;
inline constexpr int64_t kQuantBytes = 8;
// MX scales come in pairs, each of which covers this much of K.
inline constexpr int64_t kScaledPairElements = 64;

constexpr int64_t pieces(int64_t size, int64_t each) { return (size + each - 1) / each; }
constexpr int64_t whole(int64_t size, int64_t unit) { return pieces(size, unit) * unit; }

// A or B. The cube unit wants K to be the axis along which elements are adjacent; otherwise MTE1 transposes.
struct Factor {
    int64_t bits;
    bool is_k_inner;
    bool is_scaled = false;

    // The elements in a fractal's row.
    constexpr int64_t c0() const { return 256 / bits; }
    // MTE1 transposes squares of this side.
    constexpr int64_t square() const { return c0() > kFractalRows ? c0() : kFractalRows; }
    constexpr int64_t side_unit() const { return is_k_inner ? kFractalRows : square(); }
    constexpr int64_t k_unit() const { return is_scaled ? kScaledPairElements : is_k_inner ? c0() : square(); }
    // `side` is along M for A, and along N for B.
    constexpr int64_t bytes(int64_t side, int64_t k) const {
        return whole(side, side_unit()) * whole(k, k_unit()) * bits / 8;
    }
};

constexpr int64_t scale_bytes(int64_t side, int64_t k) {
    return whole(side, kFractalRows) * pieces(k, kScaledPairElements) * 2;
}

// Two buffers for each operand's.
constexpr int64_t scales_in_l1(int64_t m, int64_t n, int64_t k) { return 2 * (scale_bytes(m, k) + scale_bytes(n, k)); }

// Fills in the steps and depths for the base sizes, with `l1_bytes` for A and B together. An operand
// that needs no room in L1 has `a_bytes` or `b_bytes` of zero. Both take the same step along K, which meets the MDL
// template's rule that one's count of steps divides the other's.
constexpr void fill_l1(Tiling& tiling, int64_t a_bytes, int64_t b_bytes, int64_t l1_bytes) {
    const int64_t blocks = pieces(tiling.singleCoreK, tiling.baseK);
    const int64_t room = a_bytes + b_bytes == 0 ? 2 * blocks : l1_bytes / (a_bytes + b_bytes);
    constexpr int64_t kLongestStep = 32;
    int64_t step = 1;
    while (step * 4 <= room && step < kLongestStep) step *= 2;
    const bool is_all_k = blocks * 2 <= room && blocks <= kLongestStep;
    if (is_all_k) step = blocks;
    const bool doubles = room >= 2;
    tiling.stepM = tiling.stepN = 1;
    tiling.stepKa = tiling.stepKb = static_cast<int32_t>(step);
    tiling.depthA1 = tiling.stepKa * (doubles && !(is_all_k && tiling.singleCoreM <= tiling.baseM) ? 2 : 1);
    tiling.depthB1 = tiling.stepKb * (doubles && !(is_all_k && tiling.singleCoreN <= tiling.baseN) ? 2 : 1);
}

constexpr int32_t buffers_that_fit(int64_t bytes, int64_t capacity) { return 2 * bytes <= capacity ? 2 : 1; }

}  // namespace toprope::matmul
