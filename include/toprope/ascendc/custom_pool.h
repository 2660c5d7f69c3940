// Pools whose InitBuffer the user writes.
#pragma once

#include "toprope/ascendc/tensor.h"

namespace toprope {

// What a TBufHandle points to.
struct PoolBlock {
    abi::Placement place;
    uint32_t queue_blocks;  // in a queue's first block
    uint32_t blocks_left;   // in the pool, this one included
};

inline PoolBlock* block_of(AscendC::TBufHandle handle) { return reinterpret_cast<PoolBlock*>(handle); }

inline void start_pool_blocks(AscendC::TBufHandle first, uint32_t count, Site site) {
    if (count == 0 || count > abi::kMaxBuffers || count > block_of(first)->blocks_left)
        abi::refuse("InitStartBufHandle is given no buffers, or more than its pool has left", site);
    block_of(first)->queue_blocks = count;
}

// The queue gets its buffers with the last of them.
inline void place_pool_block(abi::Queue& queue, AscendC::TBufHandle first, uint32_t index, abi::Placement place,
                             Site site) {
    PoolBlock* const blocks = block_of(first);
    if (index >= blocks->queue_blocks)
        abi::refuse("InitBufHandle's index is not below the count that InitStartBufHandle was given", site);
    blocks[index].place = place;
    if (index + 1 != blocks->queue_blocks) return;
    abi::Placement places[abi::kMaxBuffers];
    for (uint32_t i = 0; i <= index; ++i) places[i] = blocks[i].place;
    abi::init_pooled_queue(queue, places, index + 1, site);
}

inline abi::Span place_pool_buffer(abi::Space space, abi::Placement place, Site site) {
    const abi::Span checked = abi::place_tensor(space, place.address, place.bytes, site);
    const uint32_t begin = (static_cast<uint32_t>(space) - 1) * abi::kSpaceStride + place.address;
    abi::Arena exact{begin, begin, begin + static_cast<uint32_t>(checked.ref.room())};
    return abi::init_buffer(&exact, space, place.bytes, site);
}

}  // namespace toprope

// Addresses count from the start of the pool's memory, and not from the pool's own.
#define EXTERN_IMPL_BUFPOOL(Pool, position, blocks)                                                               \
public:                                                                                                           \
    static constexpr ::AscendC::TPosition poolPos = position;                                                     \
    __toprope_generated__ __aicore__ void Init() {                                                                \
        arena_.next = arena_.begin;                                                                               \
        toprope_used_ = 0;                                                                                        \
    }                                                                                                             \
    __toprope_generated__ __aicore__ void Reset(TOPROPE_SITE) {                                                   \
        ::toprope::abi::reset_pool(arena_, site);                                                                 \
        Init();                                                                                                   \
    }                                                                                                             \
    __toprope_generated__ __aicore__ ::AscendC::TBufHandle GetBufHandle(uint8_t offset, TOPROPE_SITE) {           \
        if (offset >= (blocks)) ::toprope::abi::refuse(#Pool " has only " #blocks " buffers", site);              \
        toprope_blocks_[offset].blocks_left = (blocks) - offset;                                                  \
        return reinterpret_cast<::AscendC::TBufHandle>(&toprope_blocks_[offset]);                                 \
    }                                                                                                             \
    __toprope_generated__ __aicore__ uint32_t GetCurAddr() const {                                                \
        return arena_.next % ::toprope::abi::kSpaceStride;                                                        \
    }                                                                                                             \
    __toprope_generated__ __aicore__ void SetCurAddr(uint32_t address) { arena_.next += address - GetCurAddr(); } \
    __toprope_generated__ __aicore__ uint8_t GetCurBufSize() const { return toprope_used_; }                      \
    __toprope_generated__ __aicore__ void SetCurBufSize(uint8_t count) { toprope_used_ = count; }                 \
                                                                                                                  \
private:                                                                                                          \
    template <class>                                                                                              \
    friend class ::toprope::BufferSource;                                                                         \
    ::toprope::abi::Arena arena_;                                                                                 \
    ::toprope::PoolBlock toprope_blocks_[blocks] = {};                                                            \
    uint8_t toprope_used_ = 0
