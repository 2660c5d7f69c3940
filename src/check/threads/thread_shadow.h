// Which SIMT threads of one block have touched each byte, and whether two such accesses are in order.
//
// Each cell keeps two writes and two reads, so a race with an access that both have displaced is missed.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "machine/memory/global_memory.h"
#include "toprope/abi/simt.h"

namespace toprope::check {

// How a thread uses memory. The last three are the makings of flags and locks, which are meant to be contended.
enum class Use : uint8_t {
    Read,
    Write,
    Accumulate,  // an atomic other than an exchange
    Poll,        // a volatile read, or the first read in a round of a `while` loop
    Signal,      // an exchange, or a volatile store
    Publish,     // the first store after a fence
};

constexpr bool is_store(Use use) { return use != Use::Read && use != Use::Poll; }

constexpr bool can_race(Use a, Use b) {
    const auto is_pair = [&](Use first, Use second) {
        return (a == first && b == second) || (a == second && b == first);
    };
    return a == Use::Write || b == Use::Write || is_pair(Use::Read, Use::Accumulate) ||
           is_pair(Use::Read, Use::Publish) || is_pair(Use::Publish, Use::Publish);
}

struct Mark {
    uint32_t time = 0;  // zero for none
    uint16_t rank : 11 = 0;
    Use use : 3 = Use::Read;
    bool is_shared : 1 = false;  // the checks between pipes and between blocks get to see it
    bool is_first : 1 = false;   // it read what was there before the threads began
    uint16_t source = 0;
};

// A clock that advances whenever threads meet or fence.
class ThreadOrder {
public:
    void start(uint32_t threads);
    uint32_t now() const { return now_; }

    void lanes_met(uint32_t warp, uint32_t lanes, bool is_everyone);
    void warps_met(uint32_t first, uint32_t end);
    void fenced(uint32_t rank);
    // The thread has looked at something that may be a flag.
    void acquired(uint32_t rank) { acquired_[rank] = now_; }

    bool precedes_barrier(const Mark& mark) const { return mark.time < barrier_; }
    bool precedes(const Mark& mark, uint32_t rank) const {
        return precedes_barrier(mark) || mark.rank == rank || precedes_by_other_means(mark, rank);
    }

private:
    static constexpr uint32_t kLanes = abi::simt::kLanes;
    static constexpr uint32_t kWarps = abi::simt::kMostThreads / kLanes;
    using LaneClock = std::array<uint32_t, kLanes>;

    bool precedes_by_other_means(const Mark& mark, uint32_t rank) const;
    uint32_t met_lane(uint32_t rank, uint32_t lane) const;

    uint32_t warps_ = 0;
    uint32_t now_ = 0;
    uint32_t barrier_ = 0;
    std::array<uint32_t, kWarps> whole_warp_{};
    // These two stay empty until something fills them.
    std::vector<LaneClock> some_lanes_;  // by rank
    std::vector<uint32_t> tiles_;        // for each pair of warps
    std::vector<uint32_t> released_;
    std::vector<uint32_t> acquired_;
};

class ThreadShadow {
public:
    static constexpr uint32_t kPageBytes = 128;

    struct Cell {
        std::array<Mark, 2> writes;
        std::array<Mark, 2> reads;
    };

    struct Page {
        char* base = nullptr;
        machine::Allocation* allocation = nullptr;  // null in UB
        uint32_t valid_bytes = 0;                   // from `base`, as far as is known
        uint32_t shift = 0;                         // a cell stands for 1 << shift bytes
        uint32_t first_cell = 0;                    // the cells in use
        uint32_t end_cell = 0;
        std::vector<Cell> cells;

        // Makes the cells small enough for these bytes.
        void split_for(uint32_t offset, uint32_t bytes);
    };

    Page* find(const char* base) {
        Page*& recent = recent_[slot_of(base)];
        if (recent == nullptr || recent->base != base) [[unlikely]] {
            const auto found = by_base_.find(base);
            if (found == by_base_.end()) return nullptr;
            recent = found->second;
        }
        return recent;
    }

    Page& add(char* base, uint32_t access_bytes);
    size_t size() const { return by_base_.size(); }
    // By address.
    std::vector<const Page*> sorted() const;
    void clear();

private:
    static constexpr size_t kRecentBits = 10;

    static size_t slot_of(const char* base) {
        return reinterpret_cast<uintptr_t>(base) / kPageBytes * 0x9E3779B97F4A7C15 >> (64 - kRecentBits);
    }

    std::deque<Page> pages_;  // the first size() are in use, and the rest keep their cells for later
    std::unordered_map<const char*, Page*> by_base_;
    std::array<Page*, size_t{1} << kRecentBits> recent_{};
};

}  // namespace toprope::check
