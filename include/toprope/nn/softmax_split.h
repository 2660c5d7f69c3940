// How a softmax is split into steps, which the host and kernels both work out.
#pragma once

#include <cstdint>

namespace toprope::nn {

// The temporaries of one row: the row, a repeat and a block, all of floats.
constexpr uint64_t softmax_row_bytes(uint64_t width) { return (width + 7) / 8 * 32 + 256 + 32; }

// Takes as many rows at a time as the workspace holds. `state_bytes` is the size of a sum's type where each sum fills
// a block, and zero where they are packed.
template <class Tiling>
constexpr Tiling split_softmax(uint32_t rows, uint32_t width, uint32_t state_bytes, uint32_t workspace_bytes) {
    const uint32_t state = state_bytes == 0 ? 1 : 32 / state_bytes;
    auto step = static_cast<uint32_t>(workspace_bytes / softmax_row_bytes(width));
    step = step >= rows ? rows : step >= 8 ? step / 8 * 8 : step;
    step = step == 0 ? 1 : step;
    const uint32_t tail = rows % step;
    return {rows,         width, rows * width, rows,         state,       rows * state, step,         width,
            step * width, step,  state,        step * state, rows / step, tail,         tail * width, tail * state};
}

}  // namespace toprope::nn
