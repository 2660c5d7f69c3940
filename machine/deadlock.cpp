// The report of a launch in which no core can go on.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "machine/launch.h"
#include "machine/report.h"
#include "machine/settings.h"

namespace toprope::machine {
namespace {

// "core 3", or "cores 0-2, 5". `blocks` ascends.
std::string list_cores(const std::vector<uint32_t>& blocks) {
    std::string text = blocks.size() == 1 ? "core " : "cores ";
    for (size_t first = 0, last = 0; first < blocks.size(); first = ++last) {
        while (last + 1 < blocks.size() && blocks[last + 1] == blocks[last] + 1) ++last;
        text += fmt::format("{}{}", first == 0 ? "" : ", ", blocks[first]);
        if (last != first) text += fmt::format("-{}", blocks[last]);
    }
    return text;
}

}  // namespace

Finding Launch::explain_deadlock() const {
    std::map<std::pair<State, Place>, std::vector<uint32_t>, std::greater<>> waiting;
    std::vector<uint32_t> returned(next_block_);
    std::iota(returned.begin(), returned.end(), 0);
    for (const Fiber* fiber : resident_) {
        waiting[{fiber->state, place_of(fiber->waiting_at)}].push_back(fiber->core.block);
        std::erase(returned, fiber->core.block);
    }

    Finding finding{Kind::Deadlock, {}, {}};
    for (auto& [where, blocks] : waiting) {
        std::ranges::sort(blocks);
        const bool one = blocks.size() == 1;
        std::string text =
            where.first == State::Blocked
                ? fmt::format("{} {} in SyncAll for {} cores, of which {} can arrive", list_cores(blocks),
                              one ? "waits" : "wait", barrier_cores_, at_barrier_.size())
                : fmt::format("{} {} for ever: nothing is left that could change what the loop reads",
                              list_cores(blocks), one ? "loops" : "loop");
        if (finding.message.empty()) {
            finding.place = where.second;
            finding.message = std::move(text);
        } else {
            finding.notes.push_back({where.second, std::move(text)});
        }
    }
    if (!returned.empty()) {
        finding.notes.push_back({place_of(resident_.front()->core.kernel_site),
                                 fmt::format("{} already returned from the kernel", list_cores(returned))});
    }
    if (next_block_ < spec_.blocks) {
        finding.notes.push_back({spec_.place(), fmt::format("{} blocks are launched, and {} runs only {} at a time",
                                                            spec_.blocks, chip().name, physical_cores())});
        finding.remedy =
            fmt::format("a kernel whose cores wait for each other takes at most {} blocks", physical_cores());
    } else if (!at_barrier_.empty()) {
        finding.remedy = "every core must call SyncAll equally often, even one that has no work";
    } else {
        finding.remedy = fmt::format(
            "check the loop's condition; if a host thread sets the value later than {} ms, "
            "raise TOPROPE_STALL_MS",
            settings().stall_limit.count());
    }
    finding.context = fmt::format("in {}", spec_.name);
    return finding;
}

}  // namespace toprope::machine
