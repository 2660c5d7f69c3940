// Cooperative groups.
#pragma once

#include "toprope/simt/warp.h"

namespace toprope::simt {

// Some lanes of one warp, ranked in their order.
class LaneGroup {
public:
    LaneGroup(uint32_t lanes, uint32_t meta_rank, uint32_t meta_size)
        : lanes_(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

    // The calling thread's run of `size` threads, of the `total` that its parent has.
    static LaneGroup tile(uint32_t size, uint32_t rank, uint32_t total) {
        const uint32_t lanes = size >= kLanes ? UINT32_MAX : ((1U << size) - 1) << (lane() & ~(size - 1));
        return {lanes, rank / size, (total + size - 1) / size};
    }

    void sync(TOPROPE_SPOT) const { abi::simt::sync_lanes(lanes_, spot); }
    unsigned long long num_threads() const { return count(lanes_); }
    unsigned long long size() const { return count(lanes_); }
    unsigned long long thread_rank() const { return rank(); }
    unsigned long long meta_group_rank() const { return meta_rank_; }
    unsigned long long meta_group_size() const { return meta_size_; }

    template <class T>
    T shfl(T value, int source, TOPROPE_SPOT) const {
        return shuffle(value, lane_of(static_cast<uint32_t>(source) % count(lanes_)), "shfl", spot);
    }

    template <class T>
    T shfl_up(T value, unsigned int delta, TOPROPE_SPOT) const {
        return shuffle(value, delta <= rank() ? lane_of(rank() - delta) : lane(), "shfl_up", spot);
    }

    template <class T>
    T shfl_down(T value, unsigned int delta, TOPROPE_SPOT) const {
        return shuffle(value, delta < count(lanes_) - rank() ? lane_of(rank() + delta) : lane(), "shfl_down", spot);
    }

    int any(int predicate, TOPROPE_SPOT) const { return (agreeing(predicate != 0, spot) != 0) ? 1 : 0; }
    int all(int predicate, TOPROPE_SPOT) const { return (agreeing(predicate == 0, spot) == 0) ? 1 : 0; }

    unsigned int ballot(int predicate, TOPROPE_SPOT) const {
        unsigned int by_rank = 0;
        for (uint32_t rest = agreeing(predicate != 0, spot); rest != 0; rest &= rest - 1)
            by_rank |= 1U << count(lanes_ & ((rest & (0 - rest)) - 1));
        return by_rank;
    }

    // Assumed: the threads whose label is true are the second group.
    LaneGroup split(bool label, const Spot& spot) const {
        const abi::simt::Gathered& votes = vote(label, "binary_partition", spot);
        return {lanes_ & votes.active & (label ? votes.nonzero : ~votes.nonzero), label ? 1U : 0U, 2};
    }

    LaneGroup part(uint32_t size) const {
        const uint32_t first = rank() / size * size;
        uint32_t lanes = 0;
        for (uint32_t at = first; at < first + size && at < count(lanes_); ++at) lanes |= 1U << lane_of(at);
        return {lanes, rank() / size, (count(lanes_) + size - 1) / size};
    }

private:
    static uint32_t count(uint32_t lanes) { return static_cast<uint32_t>(__builtin_popcount(lanes)); }
    uint32_t rank() const { return count(lanes_ & ((1U << lane()) - 1)); }
    uint32_t agreeing(bool predicate, const Spot& spot) const {
        return vote(predicate, "a vote", spot).nonzero & lanes_;
    }

    uint32_t lane_of(uint32_t wanted) const {
        uint32_t rest = lanes_;
        for (; wanted != 0; --wanted) rest &= rest - 1;
        return static_cast<uint32_t>(__builtin_ctz(rest));
    }

    uint32_t lanes_;
    uint32_t meta_rank_;
    uint32_t meta_size_;
};

// `kSize` threads in a row, which are whole warps.
template <unsigned int kSize>
class WarpGroup {
public:
    static WarpGroup tile(uint32_t /*size*/, uint32_t rank, uint32_t total) { return {rank / kSize, total / kSize}; }

    void sync(TOPROPE_SPOT) const { abi::simt::sync_threads(kSize, "sync", spot); }
    static constexpr unsigned long long num_threads() { return kSize; }
    static constexpr unsigned long long size() { return kSize; }
    static unsigned long long thread_rank() { return simt::thread_rank() % kSize; }
    unsigned long long meta_group_rank() const { return meta_rank_; }
    unsigned long long meta_group_size() const { return meta_size_; }

    template <class T>
    T shfl(T value, int source, TOPROPE_SPOT) const {
        const uint64_t word = post(to_word(value), spot)[static_cast<uint32_t>(source) % kSize];
        sync(spot);
        return from_word<T>(word);
    }

    int any(int predicate, TOPROPE_SPOT) const {
        const uint64_t* const votes = post(predicate != 0 ? 1 : 0, spot);
        uint64_t found = 0;
        for (uint32_t rank = 0; rank < kSize; ++rank) found |= votes[rank];
        sync(spot);
        return static_cast<int>(found);
    }

    int all(int predicate, TOPROPE_SPOT) const { return 1 - any(predicate == 0 ? 1 : 0, spot); }

private:
    WarpGroup(uint32_t meta_rank, uint32_t meta_size) : meta_rank_(meta_rank), meta_size_(meta_size) {}

    // Returns what each thread of the group has posted.
    const uint64_t* post(uint64_t word, const Spot& spot) const {
        uint64_t* const board = abi::simt::board(spot.site);
        board[simt::thread_rank()] = word;
        sync(spot);
        return board + simt::thread_rank() / kSize * kSize;
    }

    uint32_t meta_rank_;
    uint32_t meta_size_;
};

inline uint32_t checked_tile(unsigned int size, Site site) {
    if (size < 1 || size > kLanes || (size & (size - 1)) != 0)
        abi::simt::refuse("the size of a tile", size, "1, 2, 4, 8, 16 or 32", site);
    return size;
}

}  // namespace toprope::simt

namespace cooperative_groups {

// The machine keeps what tiles exchange, so this only has to exist. Assumed: its size.
template <unsigned int MaxBlockSize = 1024>
struct block_tile_memory {
    static_assert(MaxBlockSize >= 32 && MaxBlockSize <= 2048 && MaxBlockSize % 32 == 0,
                  "block_tile_memory takes a multiple of 32 threads, up to 2048");
    uint64_t words[MaxBlockSize / 16];
};

struct thread_block {
    static void sync(TOPROPE_SPOT) { toprope::abi::simt::sync_threads(0, "sync", spot); }
    static unsigned int thread_rank() { return toprope::simt::thread_rank(); }
    static unsigned int num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned int size() { return num_threads(); }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_index() { return blockIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }

    bool has_scratch = false;  // which tiles of several warps need
};

inline thread_block this_thread_block() { return {}; }

template <unsigned int MaxBlockSize>
thread_block this_thread_block(block_tile_memory<MaxBlockSize>& /*scratch*/, TOPROPE_SITE) {
    if (thread_block::size() > MaxBlockSize)
        toprope::abi::simt::refuse("the number of threads", thread_block::size(), "at most block_tile_memory's", site);
    return {true};
}

struct coalesced_group : toprope::simt::LaneGroup {
    explicit coalesced_group(const LaneGroup& lanes) : LaneGroup(lanes) {}
};

inline coalesced_group coalesced_threads(TOPROPE_SPOT) { return coalesced_group({asc_activemask(spot), 0, 1}); }

template <unsigned int Size, class ParentT = void>
class thread_block_tile
    : public std::conditional_t<(Size > 32), toprope::simt::WarpGroup<Size>, toprope::simt::LaneGroup> {
    static_assert(Size >= 1 && Size <= 2048 && (Size & (Size - 1)) == 0, "a tile has 1, 2, 4, ... or 2048 threads");

public:
    using Group = std::conditional_t<(Size > 32), toprope::simt::WarpGroup<Size>, toprope::simt::LaneGroup>;

    explicit thread_block_tile(const Group& group) : Group(group) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other>& other) : Group(other) {}

    static constexpr unsigned long long num_threads() { return Size; }
    static constexpr unsigned long long size() { return Size; }

    template <class T>
    T shfl_xor(T value, unsigned int mask, TOPROPE_SPOT) const {
        static_assert(Size <= 32 || sizeof(T) == 0, "shfl_xor is for tiles of at most 32 threads");
        if (mask >= Size) toprope::abi::simt::refuse("shfl_xor's mask", mask, "less than the tile's size", spot.site);
        return toprope::simt::shuffle(value, toprope::simt::lane() ^ mask, "shfl_xor", spot);
    }
};

// Any of the groups, where only their common calls are needed.
class thread_group {
public:
    thread_group(const thread_block& /*block*/) : threads_(thread_block::size()), is_block_(true) {}
    thread_group(const toprope::simt::LaneGroup& lanes) : lanes_(lanes) {}
    template <unsigned int Size>
    thread_group(const toprope::simt::WarpGroup<Size>& /*warps*/) : threads_(Size) {}

    void sync(TOPROPE_SPOT) const {
        if (threads_ == 0) return lanes_.sync(spot);
        toprope::abi::simt::sync_threads(is_block_ ? 0 : threads_, "sync", spot);
    }
    unsigned long long num_threads() const { return threads_ == 0 ? lanes_.size() : threads_; }
    unsigned long long size() const { return num_threads(); }
    unsigned long long thread_rank() const {
        return threads_ == 0 ? lanes_.thread_rank() : toprope::simt::thread_rank() % threads_;
    }

    thread_group part(uint32_t size) const {
        if (threads_ == 0) return lanes_.part(size);
        return toprope::simt::LaneGroup::tile(size, static_cast<uint32_t>(thread_rank()), threads_);
    }

private:
    toprope::simt::LaneGroup lanes_{0, 0, 0};
    uint32_t threads_ = 0;  // zero within a warp
    bool is_block_ = false;
};

template <unsigned int Size, class ParentT>
thread_block_tile<Size, ParentT> tiled_partition(const ParentT& parent, TOPROPE_SITE) {
    using Tile = thread_block_tile<Size, ParentT>;
    const auto total = static_cast<uint32_t>(parent.size());
    if (total % Size != 0)
        toprope::abi::simt::refuse("the size of the parent group", total, "a multiple of the tile's", site);
    return Tile(Tile::Group::tile(Size, static_cast<uint32_t>(parent.thread_rank()), total));
}

inline thread_group tiled_partition(const thread_group& parent, unsigned int size, TOPROPE_SITE) {
    return parent.part(toprope::simt::checked_tile(size, site));
}

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned int size, TOPROPE_SITE) {
    return coalesced_group(parent.part(toprope::simt::checked_tile(size, site)));
}

inline coalesced_group binary_partition(const toprope::simt::LaneGroup& parent, bool label, TOPROPE_SPOT) {
    return coalesced_group(parent.split(label, spot));
}

}  // namespace cooperative_groups
