// The flags and buffers with which the engine keeps MTE2, MTE1, M and FIX busy at once.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "toprope/abi/composite.h"
#include "toprope/abi/control.h"
#include "toprope/abi/instruction.h"

namespace toprope::matmul {

// What `to` is given from now on waits for all that `from` has been given.
inline void order(abi::Pipe from, abi::Pipe to, Site site) {
    const int32_t id = abi::find_event(from, to, false, site);
    abi::set_flag(from, to, id, site);
    abi::wait_flag(from, to, id, site);
}

// `count` runs of `blocks`, from global memory to L1. The pitches count blocks.
inline void copy_runs(abi::Ref dst, abi::Ref src, int64_t count, int64_t blocks, int64_t dst_pitch, int64_t src_pitch,
                      const abi::HighLevelCall& call) {
    abi::execute(abi::CopyInstruction{call.name, call.site, abi::Route::GlobalToLocal,
                                      abi::CopyInstruction::Form::Blocks, 1, dst, src, static_cast<uint32_t>(count),
                                      static_cast<uint64_t>(blocks), std::max<int64_t>(src_pitch - blocks, 0),
                                      dst_pitch - blocks});
}

// Tells a producer that a consumer has finished with a buffer. The flag is raised when the consumer moves on and
// awaited only when the buffer is refilled, so the producer can run ahead meanwhile. Uses are numbered from 1.
class Release {
public:
    Release(abi::Pipe consumer, abi::Pipe producer) : consumer_(consumer), producer_(producer) {}

    uint64_t use() { return ++uses_; }

    void raise(Site site) {
        if (uses_ == raised_) return;
        if (count_ == kMostRaised) await_oldest(site);
        const int32_t id = abi::find_event(consumer_, producer_, true, site);
        abi::set_flag(consumer_, producer_, id, site);
        flags_[count_++] = {id, raised_ = uses_};
    }

    void await(uint64_t use, Site site) {
        if (use > raised_) raise(site);
        while (awaited_ < use) await_oldest(site);
    }

    // Leaves no flag raised and no id taken.
    void finish(Site site) { await(uses_, site); }

private:
    static constexpr size_t kMostRaised = 4;  // the other ids are the user's

    struct Flag {
        int32_t id;
        uint64_t covers;
    };

    void await_oldest(Site site) {
        abi::wait_flag(consumer_, producer_, flags_[0].id, site);
        abi::release_event(consumer_, producer_, flags_[0].id, site);
        awaited_ = flags_[0].covers;
        std::rotate(flags_.begin(), flags_.begin() + 1, flags_.begin() + count_--);
    }

    abi::Pipe consumer_;
    abi::Pipe producer_;
    std::array<Flag, kMostRaised> flags_{};
    size_t count_ = 0;
    uint64_t uses_ = 0;
    uint64_t raised_ = 0;
    uint64_t awaited_ = 0;
};

// Equal buffers that are filled in turn, each remembering which piece of which matrix it holds.
class Ring {
public:
    struct Piece {
        const char* matrix;
        int64_t side;
        int64_t k;

        bool operator==(const Piece&) const = default;
    };
    struct Lookup {
        abi::Ref buffer;
        bool must_fill;
    };

    explicit Ring(Release& release) : release_(release) {}

    void reset(abi::Ref first, int64_t count, int64_t bytes) {
        first_ = first;
        bytes_ = bytes;
        slots_.assign(static_cast<size_t>(count), {});
        current_ = next_ = 0;
    }

    // A buffer that must be filled has been released by then.
    Lookup find(const Piece& piece, Site site) {
        const auto holds = [&](const Slot& slot) { return slot.is_filled && slot.piece == piece; };
        if (holds(slots_[current_])) return {buffer(), false};
        release_.raise(site);
        current_ = static_cast<size_t>(std::ranges::find_if(slots_, holds) - slots_.begin());
        if (current_ < slots_.size()) return {buffer(), false};
        current_ = std::exchange(next_, (next_ + 1) % slots_.size());
        release_.await(slots_[current_].last_use, site);
        slots_[current_] = {piece, true};
        return {buffer(), true};
    }

    // Call it after the consumer's instructions on the buffer that was found last.
    void used() { slots_[current_].last_use = release_.use(); }
    int64_t bytes() const { return bytes_; }

private:
    struct Slot {
        Piece piece{};
        bool is_filled = false;
        uint64_t last_use = 0;
    };

    abi::Ref buffer() const { return {first_.data + static_cast<int64_t>(current_) * bytes_, first_.owner}; }

    Release& release_;
    abi::Ref first_;
    int64_t bytes_ = 0;
    std::vector<Slot> slots_;
    size_t current_ = 0;
    size_t next_ = 0;
};

}  // namespace toprope::matmul
