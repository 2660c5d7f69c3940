// Reports of a launch that does not end: one in which no core can go on, and one that is interrupted.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/callers.h"
#include "machine/grid/launch.h"
#include "machine/grid/stop_request.h"
#include "machine/report.h"
#include "machine/settings.h"

namespace toprope::machine {
namespace {

// "core 3", or "cores 0-2, 5".
std::string list_cores(std::string_view noun, std::vector<uint32_t> numbers) {
    std::ranges::sort(numbers);
    std::string text = fmt::format("{}{} ", noun, numbers.size() == 1 ? "" : "s");
    for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        text += fmt::format("{}{}", first == 0 ? "" : ", ", numbers[first]);
        if (last != first) text += fmt::format("-{}", numbers[last]);
    }
    return text;
}

// Cores that are stuck in the same way.
struct Stuck {
    Fiber::State state;
    Place place;
    std::string_view noun;
    std::vector<Place> callers;
    Wait wait;

    bool operator<(const Stuck& other) const {
        // The latest line comes first: its cores have got furthest.
        const auto key = [](const Stuck& one, const Place& rivals) {
            return std::tuple(one.wait.what == Wait::For::Request, one.state != Fiber::State::Blocked, rivals, one.noun,
                              std::string_view(one.wait.call), one.wait.id, one.callers);
        };
        return key(*this, other.place) < key(other, place);
    }
};

}  // namespace

Finding Launch::explain_deadlock() const {
    std::map<Stuck, std::vector<uint32_t>> waiting;
    for (Fiber* fiber : resident_) {
        const CoreId core = fiber->core.id();
        const Place place = place_of(fiber->wait.site);
        waiting[{fiber->state, place, core.noun(shape()), callers_of(place, fiber->core, fiber->waiting_calls()),
                 fiber->state == State::Blocked ? fiber->wait : Wait()}]
            .push_back(core.number(shape()));
    }

    Finding finding{Kind::Deadlock, {}, {}};
    for (const auto& [stuck, numbers] : waiting) {
        const Wait& wait = stuck.wait;
        const bool loops = stuck.state != State::Blocked;
        std::string text = fmt::format("{} {}{} ", list_cores(stuck.noun, numbers), loops ? "loop" : "wait",
                                       numbers.size() == 1 ? "s" : "");
        if (loops)
            text += "for ever: nothing is left that could change what the loop reads";
        else if (wait.what == Wait::For::Barrier)
            text += fmt::format("in SyncAll for {} cores, of which {} can arrive", barrier_cores_, at_barrier_.size());
        else if (wait.id >= 0)
            text += fmt::format("in {} for id {}, which no core is left to raise", wait.call, wait.id);
        else
            text += fmt::format("in {} for cores that cannot arrive", wait.call);
        if (finding.message.empty()) {
            finding.place = stuck.place;
            finding.stack = stuck.callers;
            finding.message = std::move(text);
        } else if (wait.what != Wait::For::Request) {
            finding.notes.push_back({stuck.place, std::move(text)});
            for (const Place& caller : stuck.callers) finding.notes.push_back({caller, std::string(kCalledFrom)});
        }
    }
    std::map<std::string_view, std::vector<uint32_t>> returned;
    for (uint32_t turn = 0; turn < taken_blocks_; ++turn) {
        if (given_back_.contains(turn)) continue;
        for (CoreId core{block_at(turn), 0}; core.member <= (shape().is_mixed() ? shape().vector_cores : 0);
             ++core.member) {
            if (find(core) == nullptr) returned[core.noun(shape())].push_back(core.number(shape()));
        }
    }
    for (const auto& [noun, numbers] : returned) {
        finding.notes.push_back({place_of(resident_.front()->core.kernel_site),
                                 fmt::format("{} already returned from the kernel", list_cores(noun, numbers))});
    }
    const Stuck& first = waiting.begin()->first;
    if (taken_blocks_ - given_back_.size() < spec_.blocks &&
        (!shape().is_mixed() || first.wait.what == Wait::For::AllCores || !mailboxes_.awaits_only_blocks())) {
        finding.notes.push_back({spec_.place(), fmt::format("{} blocks are launched, and {} runs only {} at a time",
                                                            spec_.blocks, chip().name, most_resident_blocks())});
        finding.remedy =
            fmt::format("a kernel whose cores wait for each other takes at most {} blocks", most_resident_blocks());
    } else if (first.state == State::Blocked) {
        finding.remedy = first.wait.remedy;
    } else {
        finding.remedy = fmt::format(
            "check the loop's condition; if a host thread sets the value later than {} ms, "
            "raise TOPROPE_STALL_MS",
            settings().stall_limit.count());
    }
    finding.context = fmt::format("in {}", spec_.name);
    return finding;
}

std::vector<Note> Launch::locate_cores() {
    const std::scoped_lock lock(mutex_);  // each core stops at its next turn
    std::map<std::tuple<Place, std::string_view, std::string_view>, std::vector<uint32_t>> cores;
    size_t begun = taken_blocks_ - given_back_.size();
    for (const Fiber* fiber : resident_) {
        begun -= fiber->blocks_in_hand;
        const std::optional<Place> running = running_place(*fiber);
        const Place place = running.value_or(place_of(fiber->wait.site));
        std::string_view doing = fiber->state == State::Blocked ? "waiting here" : "running here";
        if (place.file.empty()) doing = running ? "running, at a line that is not known" : "about to begin";
        if (fiber->state == State::Faulted) doing = "stopped by a fault";
        cores[{place, fiber->core.id().noun(shape()), doing}].push_back(fiber->core.id().number(shape()));
    }
    std::vector<Note> notes;
    for (const auto& [key, numbers] : cores) {
        const auto& [place, noun, doing] = key;
        notes.push_back(
            {place, fmt::format("{} {} {}", list_cores(noun, numbers), numbers.size() == 1 ? "is" : "are", doing)});
    }
    notes.push_back({{},
                     fmt::format("blocks: {} launched, {} ended, {} not begun", spec_.blocks, begun - resident_blocks_,
                                 spec_.blocks - begun)});
    return notes;
}

}  // namespace toprope::machine
