// The reads, or the writes, that one pipe has made to one memory.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "check/pipe_order.h"
#include "check/source.h"

namespace toprope::check {

// Offsets within UB or within one allocation.
struct Interval {
    uint64_t begin;
    uint64_t end;

    bool overlaps(const Interval& other) const { return begin < other.end && other.begin < end; }
    Interval clipped(const Interval& other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
    uint64_t size() const { return end - begin; }
};

// `count` pieces of `bytes`, `pitch` apart and `tick_step` ticks apart: a strided access, or a loop of plain ones.
struct Run {
    uint64_t begin;
    uint64_t end;  // of the last piece
    uint64_t pitch;
    Tick last_tick;
    uint32_t bytes;
    uint32_t count;
    uint32_t tick_step;
    Source source;

    Interval span() const { return {begin, end}; }
    Interval piece(uint64_t index) const { return {begin + index * pitch, begin + index * pitch + bytes}; }
    Tick tick_of(uint64_t index) const { return last_tick - (count - 1 - index) * tick_step; }

    // The last piece that starts before `position`, which must lie past `begin`.
    uint64_t last_before(uint64_t position) const {
        return count == 1 ? 0 : std::min<uint64_t>((position - 1 - begin) / pitch, count - 1);
    }

    // The last piece that overlaps the interval.
    std::optional<uint64_t> last_overlapping(const Interval& interval) const {
        if (!span().overlaps(interval)) return std::nullopt;
        const uint64_t index = last_before(interval.end);
        return piece(index).end > interval.begin ? std::optional(index) : std::nullopt;
    }

    // Some bytes that both touch, where this one's piece is later than `after`.
    std::optional<Interval> overlap(const Run& other, Tick after = 0) const {
        for (uint64_t index = 0; index < other.count; ++index) {
            const std::optional<uint64_t> mine = last_overlapping(other.piece(index));
            if (mine && tick_of(*mine) > after) return piece(*mine).clipped(other.piece(index));
        }
        return std::nullopt;
    }
};

inline Run single_access(uint64_t begin, uint64_t bytes, Tick tick, const Source& source) {
    return {begin, begin + bytes, bytes, tick, static_cast<uint32_t>(bytes), 1, 0, source};
}

// Runs are ordered by their last tick. One that a later access repeats exactly is dropped: whatever would race with it
// races with the later one too.
class AccessLog {
public:
    void add(const Run& access);

    // Whether anything later than `known` might overlap.
    bool may_hold(const Interval& span, Tick known) const { return last_tick_ > known && bounds_.overlaps(span); }

    // Calls found(run, overlap) for the runs with a piece that overlaps and is later than `known`, newest first,
    // until it returns false.
    template <class Found>
    void search(const Run& access, Tick known, Found&& found) const {
        // Only scattered accesses that nothing ever waits for get this far; the limit keeps their cost linear.
        constexpr size_t kMostSearched = 4096;
        const size_t oldest = runs_.size() > kMostSearched ? runs_.size() - kMostSearched : 0;
        for (size_t index = runs_.size(); index-- > oldest && runs_[index].last_tick > known;) {
            if (!runs_[index].span().overlaps(access.span())) continue;
            const std::optional<Interval> overlap = runs_[index].overlap(access, known);
            if (overlap && !found(runs_[index], *overlap)) return;
        }
    }

    std::span<const Run> runs() const { return runs_; }
    bool has_raw_pointers() const { return has_raw_pointers_; }
    void clear();

private:
    bool extend(const Run& access);
    void drop_repeats();

    static constexpr size_t kFirstCompaction = 64;

    Tick last_tick_ = 0;
    Interval bounds_{UINT64_MAX, 0};
    std::vector<Run> runs_;
    size_t compact_at_ = kFirstCompaction;
    bool has_raw_pointers_ = false;
};

}  // namespace toprope::check
