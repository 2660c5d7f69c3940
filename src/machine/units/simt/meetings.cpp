// Which waiting threads go on together: the active lanes of a warp, and the threads at a barrier.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <compare>
#include <cstring>
#include <tuple>

#include "machine/grid/fiber.h"
#include "machine/report.h"
#include "machine/units/simt/block.h"

namespace toprope::machine::simt {
namespace {

// Documented: a shuffle from an inactive lane gives an uninitialised value. This is UB's pattern for those.
constexpr uint64_t kGarbage = 0x4B4B4B4B4B4B4B4B;

constexpr const char* kBarrierRemedy =
    "every thread must reach the barrier equally often: guard the work with an `if`, and keep the barrier outside it";

uint32_t first_lane(uint32_t lanes) { return static_cast<uint32_t>(std::countr_zero(lanes)); }

bool is_same(const Spot& a, const Spot& b) {
    return a.site.line() == b.site.line() && a.column == b.column &&
           (a.site.file() == b.site.file() || std::strcmp(a.site.file(), b.site.file()) == 0);
}

}  // namespace

uint32_t Block::lanes_of(uint32_t warp) const {
    const uint32_t rest = count_ - warp * kLanes;
    return rest >= kLanes ? UINT32_MAX : (1U << rest) - 1;
}

void Block::trace_path(Thread& thread) {
    thread.path.clear();
    for (const abi::simt::Step* step = thread.step; step != nullptr; step = step->outer)
        thread.path.push_back(uint64_t{step->round} << 32U | step->statement);
    std::ranges::reverse(thread.path);
}

// Documented: a warp takes the arms of a branch one after another, and its lanes join again behind them. So the lanes
// that are least far on go first, and those further on wait for them.
bool Block::meet_in_warp(uint32_t warp) {
    Warp& lanes = warps_[warp];
    const Thread* const threads = &threads_[warp * kLanes];
    const auto place = [](const Thread& thread) {
        return std::tuple<const std::vector<uint64_t>&, uint32_t, uint32_t>(thread.path, thread.spot.site.line(),
                                                                            thread.spot.column);
    };
    const Thread* earliest = &threads[first_lane(lanes.gathering)];
    uint32_t active = 0;
    for (uint32_t rest = lanes.gathering; rest != 0; rest &= rest - 1) {
        const Thread& thread = threads[first_lane(rest)];
        const std::strong_ordering order = place(thread) <=> place(*earliest);
        if (std::is_lt(order)) {
            earliest = &thread;
            active = 0;
        }
        if (std::is_lteq(order)) active |= 1U << first_lane(rest);
    }
    for (uint32_t rest = lanes.paused; rest != 0; rest &= rest - 1) {
        // One whose steps agree as far as they go may yet arrive here too.
        const std::vector<uint64_t>& path = threads[first_lane(rest)].path;
        const auto [theirs, ours] = std::ranges::mismatch(path, earliest->path);
        if (theirs == path.end() || ours == earliest->path.end() || *theirs < *ours) return false;
    }
    fill_gathered(warp, active);
    fiber_.core.observers.tell(LanesMet{warp, active, active == lanes.alive()});
    lanes.gathering &= ~active;
    lanes.ready = active;
    return true;
}

void Block::fill_gathered(uint32_t warp, uint32_t lanes) {
    const Thread* const threads = &threads_[warp * kLanes];
    gathered_.active = lanes;
    gathered_.nonzero = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const bool is_active = (lanes >> lane & 1U) != 0;
        gathered_.values[lane] = is_active ? threads[lane].value : kGarbage;
        if (is_active && threads[lane].value != 0) gathered_.nonzero |= 1U << lane;
    }
    const abi::simt::Combine combine = threads[first_lane(lanes)].combine;
    if (combine == nullptr) return;
    // Documented: as a tree, (a + b) + (c + d).
    std::array<uint64_t, kLanes> partial{};
    std::ranges::copy(gathered_.values, partial.begin());
    for (uint32_t gap = 1; gap < kLanes; gap *= 2) {
        for (uint32_t lane = 0; lane < kLanes; lane += 2 * gap) {
            if ((lanes >> (lane + gap) & 1U) == 0) continue;
            const bool has_left = (lanes >> lane & 1U) != 0;
            partial[lane] = has_left ? combine(partial[lane], partial[lane + gap]) : partial[lane + gap];
            lanes |= 1U << lane;
        }
    }
    gathered_.combined = partial[0];
}

void Block::sync_lanes(uint32_t lanes, const Spot& spot) {
    const uint32_t active = gather(0, nullptr, "sync", spot).active;
    const uint32_t warp = running_rank() / kLanes;
    const uint32_t absent = lanes & lanes_of(warp) & ~active;
    if (absent == 0) return;
    note_misuse(fiber_.core, Kind::Deadlock, spot.site, [&] {
        return Finding{Kind::Deadlock, place_of(spot.site),
                       fmt::format("only some of the group's threads reach this sync; {} does not",
                                   name_of(warp * kLanes + first_lane(absent))),
                       kBarrierRemedy};
    });
}

bool Block::open_barriers() {
    bool has_opened = false;
    for (uint32_t warp = 0; warp < warp_count_; ++warp) {
        if (warps_[warp].at_barrier == 0) continue;
        const uint32_t tile = threads_[warp * kLanes + first_lane(warps_[warp].at_barrier)].tile;
        const uint32_t span = tile == 0 ? warp_count_ : tile / kLanes;
        const uint32_t first = warp / span * span;
        has_opened |= open_barrier(first, std::min(first + span, warp_count_), tile);
    }
    return has_opened;
}

// Assumed: a barrier does not wait for threads that have returned, and does not tell one call from another. The
// reference allows neither, so the checker reports both.
bool Block::open_barrier(uint32_t first_warp, uint32_t end_warp, uint32_t tile) {
    const std::span warps = std::span(warps_).subspan(first_warp, end_warp - first_warp);
    if (std::ranges::any_of(warps, [](const Warp& warp) { return warp.alive() != warp.at_barrier; })) return false;
    for (uint32_t warp = first_warp; warp < end_warp; ++warp) {
        for (uint32_t rest = warps_[warp].at_barrier; rest != 0; rest &= rest - 1) {
            if (threads_[warp * kLanes + first_lane(rest)].tile != tile) return false;
        }
    }
    if (fiber_.core.observers.hears<Misuse>()) check_barrier(first_warp, end_warp);
    fiber_.core.observers.tell(WarpsMet{first_warp, end_warp});
    for (Warp& warp : warps) warp.ready = std::exchange(warp.at_barrier, 0);
    return true;
}

void Block::check_barrier(uint32_t first_warp, uint32_t end_warp) const {
    const uint32_t end = std::min(count_, end_warp * kLanes);
    const auto waits = [&](uint32_t rank) { return (warps_[rank / kLanes].at_barrier >> rank % kLanes & 1U) != 0; };
    const Thread* leader = nullptr;
    uint32_t arrived = 0;
    uint32_t absent = end;
    for (uint32_t rank = first_warp * kLanes; rank < end; ++rank) {
        if (leader == nullptr && waits(rank)) leader = &threads_[rank];
        if (waits(rank) && is_same(threads_[rank].spot, leader->spot))
            ++arrived;
        else
            absent = std::min(absent, rank);
    }
    if (absent == end || leader == nullptr) return;
    Finding finding{Kind::Deadlock, place_of(leader->spot.site),
                    fmt::format("only {} of {} threads reach this {}; {} {}", arrived, end - first_warp * kLanes,
                                leader->call, name_of(absent), waits(absent) ? "waits at another" : "has returned"),
                    kBarrierRemedy};
    if (waits(absent)) finding.notes.push_back({place_of(threads_[absent].spot.site), "it waits here"});
    note_misuse(fiber_.core, Kind::Deadlock, leader->spot.site, [&] { return finding; });
}

// Only barriers of different groups can hold each other up.
void Block::fail_stuck() const {
    Finding finding{Kind::Deadlock, {}, {}, kBarrierRemedy};
    std::vector<Spot> named;
    for (uint32_t rank = 0; rank < count_; ++rank) {
        if ((warps_[rank / kLanes].at_barrier >> rank % kLanes & 1U) == 0) continue;
        const Thread& thread = threads_[rank];
        if (std::ranges::any_of(named, [&](const Spot& spot) { return is_same(spot, thread.spot); })) continue;
        const std::string text = fmt::format("{} waits in {}", name_of(rank), thread.call);
        if (named.empty()) {
            finding.place = place_of(thread.spot.site);
            finding.message = text + " for threads that wait elsewhere";
        } else {
            finding.notes.push_back({place_of(thread.spot.site), text});
        }
        named.push_back(thread.spot);
    }
    fault(fiber_.core, std::move(finding));
}

}  // namespace toprope::machine::simt
