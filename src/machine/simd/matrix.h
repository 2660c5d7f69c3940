// The arithmetic of the cube unit, on matrices that lie in fractals.
#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/simd/lookahead.h"
#include "toprope/abi/cube.h"

namespace toprope::machine::simd {

// A's rows or B's columns: lines of k elements, cut into blocks, with 16 lines to a fractal.
struct Lines {
    const char* data;
    size_t group_pitch;  // bytes, from a fractal to the one with the next 16 lines
    size_t block_pitch;  // bytes, from a line's block to its next
    size_t line_pitch = abi::kBlockBytes;
    size_t last_line = SIZE_MAX;  // of A, which stands in for those that pad it

    const char* block(size_t line, size_t index) const {
        return data + line / abi::kFractalLines * group_pitch + line % abi::kFractalLines * line_pitch +
               index * block_pitch;
    }
};

// A line of C: 16 elements of 32 bits.
inline constexpr size_t kResultLineBytes = 64;

// B's lines are its columns in the chip's memory or in global memory, or its rows in global memory.
enum class Source : uint8_t { NearColumns, FarColumns, FarRows };

struct Product {
    abi::Type type;
    Lines a;
    Lines b;
    char* c;
    size_t c_pitch;    // bytes, between columns of fractals
    uint32_t rows;     // 1, or a multiple of 4
    uint32_t columns;  // a multiple of 16
    uint32_t depth;
    bool accumulates = false;
    const char* bias = nullptr;
    uint32_t dropped_bits = 0;  // that float operands are rounded by
    bool ties_to_zero = false;
    bool saturates = false;
    Lookahead* lookahead = nullptr;  // required
    uint32_t step = 256;             // at most that, and a multiple of 8
    Source b_source = Source::NearColumns;
};

// Every instruction set gives the same bits: products are fused into sums of `step`, which are added to C in turn.
void multiply(const Product& product);

// A quantisation word, taken apart.
struct Scales {
    const float* factor;
    const int32_t* shift;  // zero for none
    const int32_t* offset;
    const int32_t* lowest;  // of the 8-bit range
    const float* slope;     // what a negative value is multiplied by instead of the factor, or null
};

// Converts part of C into packed rows. It reads whole groups of 8 columns, and may write 32 bytes too many.
struct ResultRows {
    abi::Type from;
    abi::Type to;
    const char* c;
    size_t c_pitch;
    uint32_t rows;
    uint32_t first_column;  // a multiple of 8
    uint32_t columns;
    bool relu;
    bool saturates;
    const Scales* scales;  // by column, or null
};
void convert(const ResultRows& result, char* dst);

// A fractal of 16-bit elements.
void transpose_fractal(char* dst, const char* src);

// Cuts rows into whole blocks: block j of row i goes to dst + i * row_pitch + j * block_pitch.
void scatter_blocks(char* dst, size_t row_pitch, size_t block_pitch, const char* src, size_t src_pitch, size_t rows,
                    size_t blocks);

}  // namespace toprope::machine::simd
