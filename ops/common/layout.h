// How work is cut up. Tiling functions fill these records, and kernels read them.
#pragma once

#include <cstdint>

namespace built_in {

// A kernel that is told its types in the tiling data is built once for all of them.
enum class Element : uint32_t { Float, Half, Bfloat16, Int32, Int64, Int16, Int8, Uint8, Bool };

constexpr uint32_t bytes_of(Element type) {
    switch (type) {
        case Element::Int64: return 8;
        case Element::Float:
        case Element::Int32: return 4;
        case Element::Half:
        case Element::Bfloat16:
        case Element::Int16: return 2;
        default: return 1;
    }
}

constexpr bool is_integer(Element type) { return type >= Element::Int32 && type != Element::Bool; }

constexpr uint32_t kMostDims = 8;
constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kBlockLanes = 8;    // of 32 bits
constexpr uint32_t kRepeatLanes = 64;  // of 32 bits
// A vector call repeats at most 255 times, and Brcb takes rows in eights.
constexpr uint32_t kMostRows = 248;

constexpr int64_t ceil_div(int64_t count, int64_t piece) { return (count + piece - 1) / piece; }
constexpr int64_t round_up(int64_t count, int64_t piece) { return ceil_div(count, piece) * piece; }
constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t larger(int64_t a, int64_t b) { return a < b ? b : a; }

// A rectangle of a matrix. In UB its rows lie `pitch` elements apart, so that each starts on a 32-byte block.
// Vector calls also compute the lanes between the rows, whose results are never stored.
struct Tile {
    int64_t row;
    int64_t column;
    uint32_t rows;
    uint32_t columns;
    uint32_t pitch;

    constexpr uint32_t lanes() const { return (rows - 1) * pitch + columns; }
};

// Consecutive elements, as a tile of one row.
constexpr Tile run_of(int64_t first, uint32_t count) {
    return {0, first, 1, count, static_cast<uint32_t>(round_up(count, kBlockBytes))};
}

// A matrix, cut into tiles. Those at its right and lower edges may be smaller.
struct Grid {
    int64_t rows;
    int64_t columns;
    uint32_t tile_rows;
    uint32_t tile_columns;
    uint32_t pitch;

    constexpr int64_t tiles_down() const { return ceil_div(rows, tile_rows); }
    constexpr int64_t tiles_across() const { return ceil_div(columns, tile_columns); }
    constexpr int64_t tiles() const { return tiles_down() * tiles_across(); }

    constexpr Tile tile(int64_t down, int64_t across) const {
        const int64_t row = down * tile_rows;
        const int64_t column = across * tile_columns;
        return {row, column, static_cast<uint32_t>(smaller(tile_rows, rows - row)),
                static_cast<uint32_t>(smaller(tile_columns, columns - column)), pitch};
    }
    constexpr Tile tile(int64_t index) const { return tile(index / tiles_across(), index % tiles_across()); }

    // The elements that a buffer needs for any tile. Brcb fills short rows eight at a time.
    constexpr uint32_t capacity() const {
        return round_up((pitch <= kRepeatLanes ? round_up(tile_rows, kBlockLanes) : tile_rows) * pitch, kBlockBytes);
    }
};

// Nested loops over two operands, innermost first. A stride of 0 broadcasts.
struct Loops {
    struct Loop {
        int64_t size;
        int64_t strides[2];
    };
    uint32_t depth;
    Loop loops[kMostDims];

    constexpr int64_t count() const {
        int64_t product = 1;
        for (uint32_t i = 0; i < depth; ++i) product *= loops[i].size;
        return product;
    }

    constexpr int64_t offset(int operand, int64_t step) const {
        int64_t sum = 0;
        for (uint32_t i = 0; i < depth; step /= loops[i++].size)
            sum += step % loops[i].size * loops[i].strides[operand];
        return sum;
    }
};

}  // namespace built_in
