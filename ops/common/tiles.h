// Moves tiles between global memory, where they have any type, and UB, where kernels compute in 32 bits.
#pragma once

#include "kernel_operator.h"
#include "layout.h"

namespace built_in {

using namespace AscendC;

using Floats = LocalTensor<float>;
using Bytes = LocalTensor<uint8_t>;

// This core's share of some tasks. Neighbouring tasks stay on one core, and shares differ by at most one.
struct Share {
    __aicore__ explicit Share(int64_t tasks, int64_t cores = GetBlockNum())
        : first(tasks * GetBlockIdx() / cores), end(tasks * (GetBlockIdx() + 1) / cores) {}
    int64_t first;
    int64_t end;
};

// The event's second pipe waits for all that its first has been given so far.
template <HardEvent kEvent>
__aicore__ inline void wait_for() {
    const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
    SetFlag<kEvent>(id);
    WaitFlag<kEvent>(id);
}

// A matrix in global memory, of elements that have `bytes` each.
class GlobalMatrix {
public:
    __aicore__ GlobalMatrix(GM_ADDR address, uint32_t bytes) : bytes_(bytes) { memory_.SetGlobalBuffer(address); }

    // The matrix begins at the element `start`, and its rows are `stride` elements apart.
    __aicore__ void load(const Bytes& to, const Tile& tile, int64_t stride, int64_t start) const {
        const Bursts bursts = bursts_for(tile, stride);
        for (uint32_t row = 0; row < tile.rows; row += bursts.rows) {
            DataCopyPad(to[row * tile.pitch * bytes_], at(start + (tile.row + row) * stride + tile.column),
                        DataCopyExtParams(bursts.count, bursts.bytes, bursts.global_gap_bytes, bursts.ub_gap_blocks, 0),
                        DataCopyPadExtParams<uint8_t>());
        }
    }

    __aicore__ void store(const Bytes& from, const Tile& tile, int64_t stride, int64_t start) const {
        const Bursts bursts = bursts_for(tile, stride);
        for (uint32_t row = 0; row < tile.rows; row += bursts.rows) {
            DataCopyPad(
                at(start + (tile.row + row) * stride + tile.column), from[row * tile.pitch * bytes_],
                DataCopyExtParams(bursts.count, bursts.bytes, bursts.ub_gap_blocks, bursts.global_gap_bytes, 0));
        }
    }

private:
    // One DataCopyPad, and the rows that it moves. Unlike DataCopy, it stops at the exact byte.
    struct Bursts {
        uint32_t rows;
        uint32_t count;
        uint32_t bytes;
        uint32_t global_gap_bytes;
        uint32_t ub_gap_blocks;
    };

    __aicore__ Bursts bursts_for(const Tile& tile, int64_t stride) const {
        const uint32_t row_bytes = tile.columns * bytes_;
        const int64_t gap_bytes = (stride - tile.columns) * bytes_;
        if (tile.rows == 1 || gap_bytes > UINT32_MAX) return {1, 1, row_bytes, 0, 0};
        if (gap_bytes == 0 && tile.columns == tile.pitch) return {tile.rows, 1, tile.rows * row_bytes, 0, 0};
        return {tile.rows, tile.rows, row_bytes, static_cast<uint32_t>(gap_bytes),
                (tile.pitch * bytes_ - row_bytes) / kBlockBytes};
    }

    __aicore__ GlobalTensor<uint8_t> at(int64_t element) const { return memory_[element * bytes_]; }

    GlobalTensor<uint8_t> memory_;
    uint32_t bytes_;
};

// Between float and the two 16-bit floats. conversion.h has the same members for every type.
struct FloatConversion {
    Element type;

    __aicore__ bool is_needed() const { return type != Element::Float; }
    __aicore__ uint32_t stored_bytes_per_lane() const { return bytes_of(type); }

    __aicore__ void widen(const Floats& wide, const Bytes& stored, uint32_t count) const {
        if (type == Element::Half)
            Cast(wide, stored.ReinterpretCast<half>(), RoundMode::CAST_NONE, count);
        else
            Cast(wide, stored.ReinterpretCast<bfloat16_t>(), RoundMode::CAST_NONE, count);
    }

    __aicore__ void narrow(const Bytes& stored, const Floats& wide, uint32_t count) const {
        if (type == Element::Half)
            Cast(stored.ReinterpretCast<half>(), wide, RoundMode::CAST_RINT, count);
        else
            Cast(stored.ReinterpretCast<bfloat16_t>(), wide, RoundMode::CAST_RINT, count);
    }
};

// With two buffers, the next tile is copied in while the vector unit works on this one.
template <class Conversion = FloatConversion>
class TileReader {
public:
    __aicore__ TileReader(TPipe& pipe, GM_ADDR address, Conversion conversion, uint32_t capacity, uint8_t buffers = 2)
        : matrix_(address, bytes_of(conversion.type)), conversion_(conversion) {
        pipe.InitBuffer(queue_, buffers, capacity * conversion.stored_bytes_per_lane());
        if (conversion.is_needed()) pipe.InitBuffer(wide_, capacity * sizeof(float));
    }
    __aicore__ ~TileReader() { release(); }

    // The caller may use and change the result until its next read.
    __aicore__ Floats read(const Tile& tile, int64_t stride = 0, int64_t start = 0) {
        release();
        stored_ = queue_.AllocTensor<uint8_t>();
        matrix_.load(stored_, tile, stride, start);
        queue_.EnQue(stored_);
        stored_ = queue_.DeQue<uint8_t>();
        is_held_ = true;
        if (!conversion_.is_needed()) return stored_.ReinterpretCast<float>();
        const Floats wide = wide_.Get<float>();
        conversion_.widen(wide, stored_, tile.lanes());
        release();
        return wide;
    }

private:
    __aicore__ void release() {
        if (is_held_) queue_.FreeTensor(stored_);
        is_held_ = false;
    }

    GlobalMatrix matrix_;
    Conversion conversion_;
    TQue<TPosition::VECIN, 1> queue_;
    TBuf<TPosition::VECCALC> wide_;
    Bytes stored_;
    bool is_held_ = false;
};

template <class Conversion = FloatConversion>
class TileWriter {
public:
    __aicore__ TileWriter(TPipe& pipe, GM_ADDR address, Conversion conversion, uint32_t capacity, uint8_t buffers = 2)
        : matrix_(address, bytes_of(conversion.type)), conversion_(conversion) {
        pipe.InitBuffer(queue_, buffers, capacity * conversion.stored_bytes_per_lane());
        if (conversion.is_needed()) pipe.InitBuffer(wide_, capacity * sizeof(float));
    }

    // Where to compute the tile that the next `write` stores.
    __aicore__ Floats begin() {
        stored_ = queue_.AllocTensor<uint8_t>();
        return conversion_.is_needed() ? wide_.Get<float>() : stored_.ReinterpretCast<float>();
    }

    __aicore__ void write(const Tile& tile, int64_t stride = 0, int64_t start = 0) {
        if (conversion_.is_needed()) conversion_.narrow(stored_, wide_.Get<float>(), tile.lanes());
        queue_.EnQue(stored_);
        stored_ = queue_.DeQue<uint8_t>();
        matrix_.store(stored_, tile, stride, start);
        queue_.FreeTensor(stored_);
    }

private:
    GlobalMatrix matrix_;
    Conversion conversion_;
    TQue<TPosition::VECOUT, 1> queue_;
    TBuf<TPosition::VECCALC> wide_;
    Bytes stored_;
};

}  // namespace built_in
