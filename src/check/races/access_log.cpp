#include "check/races/access_log.h"

#include <tuple>

namespace toprope::check {

void AccessLog::add_new(const Run& access) {
    last_tick_ = access.last_tick;
    bounds_ = {std::min(bounds_.begin, access.begin), std::max(bounds_.end, access.end)};
    has_raw_pointers_ |= !access.source.is_tensor;
    if (access.count == 1 && start_run(access)) return;
    entries_.push_back({access, access.last_tick});
    if (entries_.size() >= compact_at_) drop_repeats();
    find_recent();
}

void AccessLog::find_recent() {
    recent_ = std::span(entries_).last(std::min(entries_.size(), kRecent));
    older_until_ = entries_.size() > kRecent ? entries_.back().added : 0;
}

// Two accesses in line may be a double buffer, which is cheaper as two runs that repeat. A third starts a run.
bool AccessLog::start_run(const Run& access) {
    const auto is_like = [&](const Run& run) {
        return run.count == 1 && run.bytes == access.bytes && run.source == access.source;
    };
    for (Entry& entry : recent_) {
        Run& second = entry.run;
        if (!is_like(second) || second.end >= access.end) continue;
        const uint64_t pitch = access.end - second.end;
        const Tick step = access.last_tick - second.last_tick;
        const auto is_first = [&](const Entry& first) {
            return first.run.end + pitch == second.end && first.run.last_tick + step == second.last_tick &&
                   is_like(first.run);
        };
        if (std::ranges::none_of(recent_, is_first)) continue;
        second = {second.begin, access.end, pitch, access.last_tick, access.bytes, 2, step, access.source};
        return true;
    }
    return false;
}

void AccessLog::drop_repeats() {
    const auto shape = [](const Entry& entry) {
        const Run& run = entry.run;
        return std::tie(run.begin, run.end, run.bytes, run.count, run.source.is_tensor, run.source.is_atomic);
    };
    const auto tick = [](const Entry& entry) { return entry.run.last_tick; };
    std::ranges::sort(entries_, {}, [&](const Entry& entry) { return std::pair(shape(entry), -tick(entry)); });
    entries_.erase(std::ranges::unique(entries_, {}, shape).begin(), entries_.end());
    std::ranges::stable_sort(entries_, {}, tick);
    for (Entry& entry : entries_) entry.added = tick(entry);
    compact_at_ = std::max(kFirstCompaction, 4 * entries_.size());
}

void AccessLog::clear() {
    last_tick_ = 0;
    bounds_ = {UINT64_MAX, 0};
    entries_.clear();
    find_recent();
    compact_at_ = kFirstCompaction;
    has_raw_pointers_ = false;
}

}  // namespace toprope::check
