#include "check/races/barrier_launches.h"

#include <fmt/format.h>

#include <algorithm>

namespace toprope::check {
namespace {

bool may_overlap(const BarrierLaunch& one, const BarrierLaunch& other) {
    return one.device == other.device && !one.known.covers(other.known.own) && !other.known.covers(one.known.own);
}

}  // namespace

void BarrierLaunches::add(const BarrierLaunch& launch) {
    const Chip& chip = launch.device->chip;
    if (!report_shortage(launch, &BarrierLaunch::cube_cores, chip.cube_cores, "cube"))
        report_shortage(launch, &BarrierLaunch::vector_cores, chip.vector_cores + chip.lone_vector_cores, "vector");
    std::vector<BarrierLaunch>& own = by_stream_[launch.known.own.stream];
    std::erase_if(own, [&](const BarrierLaunch& earlier) {
        return earlier.cube_cores <= launch.cube_cores && earlier.vector_cores <= launch.vector_cores;
    });
    own.push_back(launch);
}

// Takes the largest of each stream that may overlap all those taken so far.
bool BarrierLaunches::report_shortage(const BarrierLaunch& launch, uint32_t BarrierLaunch::* cores, uint32_t present,
                                      const char* kind) const {
    if (launch.*cores == 0) return false;
    std::vector<const BarrierLaunch*> together{&launch};
    uint32_t needed = launch.*cores;
    const auto is_short = [&] { return together.size() > 1 && needed > present; };
    for (auto stream = by_stream_.rbegin(); stream != by_stream_.rend() && !is_short(); ++stream) {
        const auto fits = [&](const BarrierLaunch& other) {
            return other.*cores != 0 && std::ranges::all_of(together, [&](const BarrierLaunch* taken) {
                       return may_overlap(*taken, other);
                   });
        };
        const auto largest = std::ranges::find_if(stream->second, fits);
        if (largest == stream->second.end()) continue;
        together.push_back(&*largest);
        needed += (*largest).*cores;
    }
    if (!is_short()) return false;

    // Any of them may have run last, so the order of their places decides which leads.
    std::vector<Note> places;
    places.reserve(together.size());
    for (const BarrierLaunch* one : together)
        places.push_back({one->where.place(), fmt::format("{} takes {} {} cores", one->name, one->*cores, kind)});
    std::ranges::sort(places, std::greater(), &Note::place);
    places.erase(std::ranges::unique(places, {}, &Note::place).begin(), places.end());
    machine::report({Kind::Deadlock, places.front().place,
                     fmt::format("launches on {} streams may run at once, and the blocks of each wait for each other; "
                                 "together they need {} {} cores of {}, so each can hold cores that another waits for",
                                 together.size(), needed, kind, present),
                     "mark the kernels __schedmode__(1), or call SetScheduleMode(1) in an operator's tiling, or order "
                     "the streams with an event",
                     places});
    return true;
}

}  // namespace toprope::check
