// Broadcasts and reductions within a tile of 32-bit lanes.
#pragma once

#include "tiles.h"

namespace built_in {

// Adding the integer 0 keeps every bit, whatever the lanes hold.
__aicore__ inline void copy_lanes(const Floats& to, const Floats& from, uint32_t count) {
    Adds(to.ReinterpretCast<int32_t>(), from.ReinterpretCast<int32_t>(), 0, count);
}

// Copies the first row to all the others. Each step doubles the rows that are done.
__aicore__ inline void repeat_first_row(const Floats& x, const Tile& tile) {
    for (uint32_t done = 1; done < tile.rows; done *= 2)
        copy_lanes(x[done * tile.pitch], x, (smaller(done, tile.rows - done) - 1) * tile.pitch + tile.columns);
}

// Fills each row with its own value. `values` has room for a multiple of eight.
__aicore__ inline void spread_over_rows(const Floats& x, const Floats& values, const Tile& tile) {
    const auto words = x.ReinterpretCast<uint32_t>();
    const auto sources = values.ReinterpretCast<uint32_t>();
    if (tile.pitch <= kRepeatLanes) {
        const BrcbRepeatParams strides(tile.pitch / kBlockLanes, tile.pitch);
        for (uint32_t column = 0; column < tile.columns; column += kBlockLanes)
            Brcb(words[column], sources, ceil_div(tile.rows, kBlockLanes), strides);
        return;
    }
    wait_for<HardEvent::V_S>();
    for (uint32_t row = 0; row < tile.rows; ++row)
        Duplicate(words[row * tile.pitch], sources.GetValue(row), tile.columns);
}

enum class Combine : uint8_t { Add, Mul, Max };

__aicore__ inline void combine(Combine how, const Floats& result, const Floats& a, const Floats& b, uint32_t count) {
    switch (how) {
        case Combine::Add: return Add(result, a, b, count);
        case Combine::Mul: return Mul(result, a, b, count);
        case Combine::Max: return Max(result, a, b, count);
    }
}

// Works with one value for each line of a tile: for each row, or else for each column.
class Lines {
public:
    __aicore__ Lines(TPipe& pipe, const Grid& grid, bool are_rows) : grid_(grid), are_rows_(are_rows) {
        pipe.InitBuffer(scratch_, grid.capacity() * sizeof(float));
        pipe.InitBuffer(partial_, capacity() * sizeof(float));
    }

    // The values that a buffer needs.
    __aicore__ uint32_t capacity() const { return round_up(are_rows_ ? grid_.tile_rows : grid_.pitch, kBlockBytes); }
    __aicore__ uint32_t count(const Tile& tile) const { return are_rows_ ? tile.rows : tile.columns; }

    // A band is the tiles that hold the same lines. It has several parts when a line is longer than a tile.
    __aicore__ int64_t bands() const { return are_rows_ ? grid_.tiles_down() : grid_.tiles_across(); }
    __aicore__ int64_t parts() const { return are_rows_ ? grid_.tiles_across() : grid_.tiles_down(); }
    __aicore__ Tile tile(int64_t band, int64_t part) const {
        return are_rows_ ? grid_.tile(band, part) : grid_.tile(part, band);
    }

    // As large as a tile. Every other member overwrites it, and `reduce` may be given it.
    __aicore__ Floats scratch() { return scratch_.Get<float>(); }

    // Each line's sum or maximum, over this part and those before it.
    __aicore__ void reduce(Combine how, const Floats& values, const Floats& x, const Tile& tile) {
        const bool is_first = (are_rows_ ? tile.column : tile.row) == 0;
        const Floats result = is_first ? values : partial_.Get<float>();
        if (are_rows_)
            reduce_rows(how, result, x, tile);
        else
            reduce_columns(how, result, x, tile);
        if (!is_first) combine(how, values, values, result, count(tile));
    }

    // Adds its value to each line, or multiplies the line by it.
    __aicore__ void apply(Combine how, const Floats& result, const Floats& x, const Floats& values, const Tile& tile) {
        if (are_rows_ && tile.pitch > kRepeatLanes) return apply_to_long_rows(how, result, x, values, tile);
        if (are_rows_) {
            spread_over_rows(scratch(), values, tile);
        } else {
            copy_lanes(scratch(), values, tile.columns);
            repeat_first_row(scratch(), tile);
        }
        combine(how, result, x, scratch(), tile.lanes());
    }

    // Div is exact, where the chip's Reciprocal and Rsqrt are estimates.
    __aicore__ void invert(const Floats& values, uint32_t count) {
        Duplicate(partial_.Get<float>(), 1.0F, count);
        Div(values, partial_.Get<float>(), values, count);
    }

    __aicore__ void divide(const Floats& values, float divisor, uint32_t count) {
        Duplicate(partial_.Get<float>(), divisor, count);
        Div(values, values, partial_.Get<float>(), count);
    }

private:
    // Combines the lanes from `kept` on with the first ones. Summing by halves also keeps the rounding error small.
    __aicore__ static void fold(Combine how, const Floats& result, const Floats& x, uint32_t kept, uint32_t count) {
        const uint32_t pairs = count - kept;
        // Lanes without a partner are copied first, since the copy must start on a block and so takes a few more.
        const uint32_t alone = pairs / kBlockLanes * kBlockLanes;
        if (pairs < kept) copy_lanes(result[alone], x[alone], kept - alone);
        combine(how, result, x, x[kept], pairs);
    }

    // Folds each row down to one repeat. A single instruction then reduces them all.
    __aicore__ void reduce_rows(Combine how, const Floats& result, const Floats& x, const Tile& tile) {
        Floats rest = x;
        uint32_t count = tile.columns;
        while (count > kRepeatLanes) {
            const uint32_t kept = round_up(ceil_div(count, 2), kBlockLanes);
            for (uint32_t row = 0; row < tile.rows; ++row)
                fold(how, scratch()[row * tile.pitch], rest[row * tile.pitch], kept, count);
            rest = scratch();
            count = kept;
        }
        const int32_t stride = tile.pitch / kBlockLanes;
        if (how == Combine::Max)
            WholeReduceMax(result, rest, count, tile.rows, 1, 1, stride, ReduceOrder::ORDER_ONLY_VALUE);
        else
            WholeReduceSum(result, rest, count, tile.rows, 1, 1, stride);
    }

    __aicore__ void reduce_columns(Combine how, const Floats& result, const Floats& x, const Tile& tile) {
        Floats rest = x;
        for (uint32_t rows = tile.rows; rows > 1; rows = ceil_div(rows, 2)) {
            fold(how, scratch(), rest, ceil_div(rows, 2) * tile.pitch, rows * tile.pitch);
            rest = scratch();
        }
        copy_lanes(result, rest, tile.columns);
    }

    __aicore__ static void apply_to_long_rows(Combine how, const Floats& result, const Floats& x, const Floats& values,
                                              const Tile& tile) {
        wait_for<HardEvent::V_S>();
        for (uint32_t row = 0; row < tile.rows; ++row) {
            const uint32_t at = row * tile.pitch;
            if (how == Combine::Add)
                Adds(result[at], x[at], values.GetValue(row), tile.columns);
            else
                Muls(result[at], x[at], values.GetValue(row), tile.columns);
        }
    }

    Grid grid_;
    bool are_rows_;
    TBuf<TPosition::VECCALC> scratch_;
    TBuf<TPosition::VECCALC> partial_;
};

}  // namespace built_in
