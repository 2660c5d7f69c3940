// A or B, as far as a product reads it.
#pragma once

#include "machine/units/cube/unit.h"

namespace toprope::machine {

struct Operand {
    abi::Type type;
    simd::Lines lines;
    uint32_t count;   // of lines that the user asked for
    uint32_t padded;  // and that are computed
    uint32_t bytes;   // in a line
    const char* scales = nullptr;
    uint32_t scales_per_line = 0;

    uint32_t blocks() const { return divide_up(bytes, abi::kBlockBytes); }
    const char* byte(uint32_t line, uint32_t at) const {
        return lines.block(line, at / abi::kBlockBytes) + at % abi::kBlockBytes;
    }
    uint64_t span_bytes() const {
        return static_cast<uint64_t>(lines.block(padded - 1, blocks() - 1) + abi::kBlockBytes - lines.data);
    }

    // Documented: a block holds two scales of each of 16 lines. Assumed: those of a vector lie in a row, as it does.
    const char* scale(uint32_t line, uint32_t index) const {
        if (padded == 1) return scales + index;
        const size_t group = line / abi::kFractalLines * abi::kFractalLines;
        return scales + group * scales_per_line + index / 2 * abi::kBlockBytes + (line - group) * 2 + index % 2;
    }
};

// For operands of 8-bit or 4-bit floats, with or without scales.
void multiply_small_floats(simd::Product product, const Operand& a, const Operand& b);

}  // namespace toprope::machine
