// What the calls on rows and shapes are composed of: vector instructions over matrices of any size, and moves.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "highlevel/call_memory.h"
#include "highlevel/tensors.h"
#include "machine/gate/client.h"
#include "toprope/abi/nn.h"

namespace toprope::library::nn {

inline constexpr const char* kTilingRemedy = "fill the tiling with its function on the host, and pass it to the kernel";

using abi::AnyTensor;
using abi::Type;
using Op = abi::VectorOp;

inline constexpr uint32_t kTile = 16;  // the side of a fractal
inline constexpr uint32_t kFloatBlock = 8;

constexpr uint32_t size_of(Type type) { return abi::bits_of(type) / 8; }
constexpr uint32_t block_of(Type type) { return abi::kBlockBytes / size_of(type); }
constexpr uint32_t steps_in(uint32_t value, uint32_t step) { return value / step + (value % step != 0 ? 1 : 0); }
constexpr uint32_t round_up(uint32_t value, uint32_t step) { return steps_in(value, step) * step; }

// A matrix in vector memory. Lengths count elements.
struct Rows {
    abi::Ref ref{};
    Type type = Type::None;
    uint32_t count = 0;
    uint32_t width = 0;
    uint32_t pitch = 0;
    uint32_t tile_pitch = 0;  // in the NZ format, from 16 columns to the next; zero in ND

    static Rows nz(abi::Ref ref, Type type, uint32_t count, uint32_t width, uint32_t stored_rows) {
        return {ref, type, count, width, kTile, stored_rows * kTile};
    }

    explicit operator bool() const { return type != Type::None; }
    uint64_t bytes() const { return uint64_t{count} * pitch * size_of(type); }  // in ND
    abi::Ref at(uint64_t element) const { return {ref.data + element * size_of(type), ref.owner}; }
    Rows rows(uint32_t first, uint32_t taken) const {
        return *this ? Rows{at(uint64_t{first} * pitch), type, taken, width, pitch, tile_pitch} : Rows{};
    }
    Rows columns(uint32_t first, uint32_t taken) const { return {at(first), type, count, taken, pitch, tile_pitch}; }
    Rows as(Type other) const { return {ref, other, count, width, pitch, tile_pitch}; }
};

// One loop of a move, with the step that it takes on each side.
struct Axis {
    uint64_t count;
    uint64_t dst_step;
    uint64_t src_step;
};

// A "column" below holds one value for each row, as the chip's library does: a block of 8 equal floats.
class Work : public Scope {
public:
    explicit Work(const abi::HighLevelCall& call) : Scope(call), call_(call), memory_(call_) {}

    const abi::HighLevelCall& call() const { return call_; }
    // Its operands are the tensors that have been claimed.
    const CallMemory& memory() const { return memory_; }
    void spend_source(const Rows& source) const { memory_.spend_source(source.ref, source.bytes()); }

    // The user's tensors, after checking that they are aligned and large enough. An absent one gives absent rows.
    Rows claim(const AnyTensor& tensor, Use use, const char* role, uint64_t elements,
               uint32_t alignment = abi::kBlockBytes) const;
    Rows matrix(const AnyTensor& tensor, Use use, const char* role, const abi::RowShape& shape,
                bool is_nz = false) const;
    // One value for each of `count` rows: packed, or filling a block.
    Rows per_row(const AnyTensor& tensor, Use use, const char* role, uint32_t count, bool is_packed = true) const;
    void check_shape(const abi::RowShape& shape, Type type, const char* remedy) const;

    Rows make(uint32_t count, uint32_t width, Type type = Type::F32);
    Rows make_like(const Rows& rows) { return make(rows.count, rows.width, rows.type); }

    // Calls `body` for a few rows at a time, so that its temporaries fit. They last until it returns.
    void in_batches(uint32_t count, uint32_t width,
                    const std::function<void(uint32_t first, uint32_t taken)>& body) const;

    // Lane by lane over `dst`. A source with one row stands for every row, and a column for every column.
    void apply(Op op, const Rows& dst, const Rows& left, const Rows& right = {}, uint64_t scalar = 0,
               abi::VectorOptions options = {}) const;
    void apply(Op op, const Rows& dst, const Rows& left, float scalar) const;
    template <class... Right>
    Rows result(Op op, const Rows& left, const Right&... right) {
        const Rows dst = make_like(left);
        apply(op, dst, left, right...);
        return dst;
    }
    template <class... Right>
    void update(Op op, const Rows& dst, const Right&... right) const {
        apply(op, dst, dst, right...);
    }

    // Between any layout and type and one that vector instructions take. `load` copies only if it must.
    Rows load(const Rows& src, Type type = Type::F32);
    void store(const Rows& dst, const Rows& src);
    Rows load_column(const Rows& src);
    void store_column(const Rows& dst, const Rows& column);

    // One packed row, with a result for each row of `src`.
    Rows reduce_packed(abi::Combine combine, const Rows& src);
    Rows reduce_rows(abi::Combine combine, const Rows& src) { return spread(reduce_packed(combine, src)); }
    // One row, with a result for each column of `src`.
    Rows reduce_columns(Op op, const Rows& src);

    // Moves take any alignment, and their two sides may overlap. They start at the two `ref`s.
    void move(const Rows& dst, const Rows& src, std::vector<Axis> axes) const;
    void move(const Rows& dst, const Rows& src) const;
    void fill(const Rows& dst, uint64_t value_bits);

    // Runs `body` as one instruction of the vector pipe.
    void operate(std::span<machine::TouchedBytes> reads, std::span<machine::TouchedBytes> writes,
                 const machine::Work& work, FunctionRef<void(machine::Flow&)> trace, FunctionRef<void()> body) const;

private:
    Rows spread(const Rows& packed);
    void convert(const Rows& dst, const Rows& src) const;

    abi::HighLevelCall call_;
    mutable CallMemory memory_;
};

}  // namespace toprope::library::nn
