#include "check/access_log.h"

#include <tuple>

namespace toprope::check {
namespace {

// A loop's body has few accesses to one memory on one pipe, so its last round is among this many runs.
constexpr size_t kRecent = 6;

}  // namespace

void AccessLog::add(const Run& access) {
    last_tick_ = access.last_tick;
    bounds_ = {std::min(bounds_.begin, access.begin), std::max(bounds_.end, access.end)};
    has_raw_pointers_ |= !access.source.is_tensor;
    if (access.count == 1 && extend(access)) return;
    runs_.push_back(access);
    if (runs_.size() >= compact_at_) drop_repeats();
}

// Makes the access part of a recent run from the same source, if it repeats one or continues it.
bool AccessLog::extend(const Run& access) {
    const size_t oldest = runs_.size() > kRecent ? runs_.size() - kRecent : 0;
    size_t continued = runs_.size();
    for (size_t index = runs_.size(); index-- > oldest;) {
        Run& run = runs_[index];
        if (run.bytes != access.bytes || run.source != access.source) continue;
        if (run.begin == access.begin && run.count == 1) {
            run.last_tick = access.last_tick;
            continued = index;
            break;
        }
        const uint64_t pitch = access.end - run.end;
        const Tick step = access.last_tick - run.last_tick;
        // Two pieces may be a double buffer, which is cheaper as two runs that repeat. A third in line starts a run.
        const Run* second = nullptr;
        if (run.count == 1 && access.end > run.end) {
            for (size_t other = index; other-- > oldest && second == nullptr;) {
                const Run& first = runs_[other];
                const bool in_line =
                    first.count == 1 && first.end + pitch == run.end && first.last_tick + step == run.last_tick;
                if (in_line && first.bytes == run.bytes && first.source == run.source) second = &first;
            }
        }
        const bool continues = run.count > 1 && pitch == run.pitch && step == run.tick_step && run.count < UINT32_MAX;
        if (!continues && (second == nullptr || step > UINT32_MAX)) continue;
        run.end = access.end;
        run.pitch = pitch;
        run.last_tick = access.last_tick;
        run.tick_step = static_cast<uint32_t>(step);
        ++run.count;
        continued = index;
        break;
    }
    if (continued == runs_.size()) return false;
    if (continued + 1 != runs_.size()) {
        const Run moved = runs_[continued];
        std::copy(runs_.begin() + static_cast<ptrdiff_t>(continued) + 1, runs_.end(),
                  runs_.begin() + static_cast<ptrdiff_t>(continued));
        runs_.back() = moved;
    }
    return true;
}

void AccessLog::drop_repeats() {
    const auto shape = [](const Run& run) {
        return std::tie(run.begin, run.end, run.bytes, run.count, run.source.is_tensor, run.source.is_atomic);
    };
    std::ranges::reverse(runs_);
    std::ranges::stable_sort(runs_, {}, shape);
    runs_.erase(std::ranges::unique(runs_, {}, shape).begin(), runs_.end());
    std::ranges::stable_sort(runs_, {}, &Run::last_tick);
    compact_at_ = std::max(kFirstCompaction, 4 * runs_.size());
}

void AccessLog::clear() {
    last_tick_ = 0;
    bounds_ = {UINT64_MAX, 0};
    runs_.clear();
    compact_at_ = kFirstCompaction;
    has_raw_pointers_ = false;
}

}  // namespace toprope::check
