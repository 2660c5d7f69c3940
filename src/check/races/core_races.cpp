#include "check/races/core_races.h"

#include <fmt/format.h>

#include <map>
#include <queue>

#include "check/definedness/global_shadow.h"
#include "machine/memory/bounds.h"
#include "machine/report.h"

namespace toprope::check {
namespace {

bool is_scalar_store(const CoreRun& run) { return run.writes && run.pipe == Pipe::S; }

// Synchronisation by hand: what a core did before it wrote a polled place comes before what the poller did after.
// The order of the writer's own pipes is not checked.
std::vector<CoreHandover> with_polls(const LaunchAccesses& accesses) {
    std::vector<CoreHandover> handovers = accesses.handovers;
    for (const CoreRun& writer : accesses.runs) {
        for (const Poll& poll : writer.writes ? std::span(accesses.polls) : std::span<const Poll>()) {
            if (poll.allocation != writer.allocation || poll.core == writer.core) continue;
            const auto piece = writer.run.last_overlapping(poll.bytes);
            if (!piece) continue;
            CoreHandover& handover = handovers.emplace_back(
                CoreHandover{writer.core, poll.core, writer.pipe, writer.run.tick_of(*piece), {}, poll.first_tick});
            handover.covers.fill(handover.sent);
        }
    }
    return handovers;
}

// One stretch of a run. A run without gaps is a single stretch.
struct Stretch {
    const CoreRun* of;
    uint32_t index;
    Interval bytes;
    Interval reach;  // a scalar store rewrites its whole cache lines

    static Stretch at(const CoreRun& run, uint32_t index) {
        const Interval bytes = run.run.pitch <= run.run.bytes ? run.run.span() : run.run.piece(index);
        const Interval lines{bytes.begin / kCacheLineBytes * kCacheLineBytes,
                             machine::round_up(bytes.end, kCacheLineBytes)};
        return {&run, index, bytes, is_scalar_store(run) ? lines : bytes};
    }

    bool is_last() const { return bytes.end == of->run.end; }
    Moment moment_at(uint64_t position) const {
        return {of->core, of->pipe,
                of->run.tick_of(of->run.last_before(std::clamp(position + 1, bytes.begin + 1, bytes.end)))};
    }
};

class Sweep {
public:
    Sweep(const LaunchAccesses& accesses, Findings& findings)
        : accesses_(accesses), order_(with_polls(accesses)), findings_(findings) {}

    // All in one allocation, and not ordered by any SyncAll.
    void run(std::span<const CoreRun* const> runs) {
        const auto other_core = [&](const CoreRun* run) { return run->core != runs.front()->core; };
        if (std::ranges::none_of(runs, &CoreRun::writes) || std::ranges::none_of(runs, other_core)) return;
        const auto later = [](const Stretch& a, const Stretch& b) {
            return std::tie(a.reach.begin, a.of) > std::tie(b.reach.begin, b.of);
        };
        std::priority_queue<Stretch, std::vector<Stretch>, decltype(later)> waiting(later);
        for (const CoreRun* run : runs) waiting.push(Stretch::at(*run, 0));
        std::array<std::vector<Stretch>, kRoles> open;
        while (!waiting.empty()) {
            const Stretch next = waiting.top();
            waiting.pop();
            if (!next.is_last()) waiting.push(Stretch::at(*next.of, next.index + 1));
            meet(next, open);
        }
    }

private:
    // Readers cannot race with each other, nor atomic writers.
    enum Role : uint8_t { kReads, kAtomic, kWrites, kRoles };

    void meet(const Stretch& next, std::array<std::vector<Stretch>, kRoles>& open) {
        // When every block writes one place, a few of the pairs say all there is to say.
        constexpr size_t kMostPairs = 256;
        const Role role = !next.of->writes ? kReads : next.of->run.source.is_atomic ? kAtomic : kWrites;
        const auto has_ended = [&](const Stretch& stretch) { return stretch.reach.end <= next.reach.begin; };
        for (const Role other : {kReads, kAtomic, kWrites}) {
            std::vector<Stretch>& stretches = open[other];
            const bool can_race = other != role || role == kWrites;
            if ((can_race && stretches.size() < kMostPairs) || std::has_single_bit(stretches.size()))
                std::erase_if(stretches, has_ended);
            if (!can_race) continue;
            for (const Stretch& stretch : std::span(stretches).last(std::min(stretches.size(), kMostPairs))) {
                if (stretch.of->core != next.of->core && !has_ended(stretch)) judge(stretch, next);
            }
        }
        open[role].push_back(next);
    }

    bool is_flag(const machine::Allocation* allocation, const Interval& bytes) const {
        return std::ranges::any_of(accesses_.polls, [&](const Poll& poll) {
            return poll.allocation == allocation && poll.bytes.overlaps(bytes);
        });
    }

    // A loop over adjoining pieces is one stretch, and the cores may hand over between any two of its rounds.
    bool is_ordered(const Stretch& a, const Stretch& b, const Interval& common) {
        const auto is_part_ordered = [&](uint64_t first, uint64_t last) {
            return order_.orders(a.moment_at(first), a.moment_at(last), b.moment_at(first), b.moment_at(last));
        };
        if (is_part_ordered(common.begin, common.end - 1)) return true;
        const uint64_t step = std::min(a.of->run.bytes, b.of->run.bytes);
        if (step >= common.size()) return false;
        for (uint64_t at = common.begin; at < common.end; at += step) {
            if (!is_part_ordered(at, std::min(at + step, common.end) - 1)) return false;
        }
        return true;
    }

    void judge(const Stretch& a, const Stretch& b) {
        const bool both_write = a.of->writes && b.of->writes;
        const bool shares_bytes = a.bytes.overlaps(b.bytes);
        if (!shares_bytes && !both_write) return;
        const Interval common = shares_bytes ? a.bytes.clipped(b.bytes) : a.reach.clipped(b.reach);
        const machine::Allocation& allocation = *a.of->allocation;
        if ((shares_bytes && is_flag(&allocation, common)) || is_ordered(a, b, common)) return;

        const auto all_same = [&](const Interval& bytes) {
            return GlobalShadow::of(allocation).rewrites(bytes, accesses_.launch) ==
                   std::pair(Rewrite::SameBytes, Rewrite::SameBytes);
        };
        if (!shares_bytes && all_same(a.bytes) && all_same(b.bytes)) return;
        const bool is_identical = both_write && shares_bytes && !a.of->run.source.is_atomic &&
                                  !b.of->run.source.is_atomic && all_same(common);
        // The reader, or else the higher core, is the one that the report leads with.
        const bool a_leads = std::tuple(!a.of->is_unflushed, !a.of->writes, a.of->core) >
                             std::tuple(!b.of->is_unflushed, !b.of->writes, b.of->core);
        const Stretch& lead = a_leads ? a : b;
        const Stretch& other = a_leads ? b : a;
        findings_.add(
            Kind::CoreRace, lead.of->run.source.where, other.of->run.source.where,
            [&] { return describe(lead, other, shares_bytes ? common : lead.bytes, is_identical); },
            is_identical ? Severity::Warning : Severity::Error);
    }

    // The access whose core has waited for the other one, but on another pipe.
    const Stretch* passed_by_wait(const Stretch& a, const Stretch& b, const Interval& bytes) {
        for (const Stretch* later : {&a, &b}) {
            const Moment ends = (later == &a ? b : a).moment_at(bytes.begin);
            const Moment begins = later->moment_at(bytes.begin);
            const auto waits_on = [&](Pipe pipe) { return order_.reaches(ends, {begins.core, pipe, begins.tick}); };
            if (waits_on(Pipe::All) && !waits_on(begins.pipe)) return later;
        }
        return nullptr;
    }

    Finding describe(const Stretch& lead, const Stretch& other, const Interval& bytes, bool is_identical) {
        const machine::Allocation& allocation = *lead.of->allocation;
        const std::string action =
            fmt::format("{} {} {}", lead.of->core.name(accesses_.shape), lead.of->writes ? "writes" : "reads",
                        machine::describe_global(allocation, allocation.data + bytes.begin, bytes.size()));
        const std::string rival = other.of->core.name(accesses_.shape);
        Finding finding{Kind::CoreRace, lead.of->run.source.where.place(), {}};
        if (other.of->is_unflushed) {
            finding.message =
                fmt::format("{} while {}'s scalar store may still be in that core's cache", action, rival);
            finding.remedy =
                "SyncAll does not flush the scalar cache: call DataCacheCleanAndInvalid after the store, or store with "
                "DataCopy";
        } else if (!lead.bytes.overlaps(other.bytes)) {
            finding.message = fmt::format(
                "{}, and {} writes in the same 64-byte line; a scalar store writes back its whole line", action, rival);
            finding.remedy =
                "give each core 64 bytes of its own, or collect the values in UB and store them with DataCopyPad";
        } else if (is_identical) {
            finding.message = fmt::format("{}, and {} writes the same values there", action, rival);
            finding.remedy = "the result is right, and the work is done twice: offset each core by GetBlockIdx()";
        } else {
            finding.message =
                fmt::format("{} while {} writes {}", action, rival, lead.of->writes ? "them too" : "them");
            const bool is_cube_and_vector = (lead.of->core.member == 0) != (other.of->core.member == 0);
            finding.remedy =
                is_cube_and_vector
                    ? "order the two with CrossCoreSetFlag, on the pipe of the earlier access, and CrossCoreWaitFlag"
                : lead.of->writes ? "give each core its own part with GetBlockIdx(), mind that DataCopy "
                                    "moves whole 32-byte blocks, or use SetAtomicAdd"
                                  : "put SyncAll between the write and the read";
            if (const Stretch* const passed = passed_by_wait(lead, other, bytes)) {
                finding.remedy = fmt::format(
                    "on this chip CrossCoreWaitFlag holds only the pipe that it names: have {} wait on PIPE_{}",
                    passed->of->core.name(accesses_.shape), machine::name_of(passed->of->pipe));
            }
        }
        finding.notes.push_back({other.of->run.source.where.place(),
                                 fmt::format("written here by {} on {}", other.of->run.source.call(), rival)});
        return finding;
    }

    const LaunchAccesses& accesses_;
    CoreOrder order_;
    Findings& findings_;
};

}  // namespace

void find_core_races(LaunchAccesses& accesses, Findings& findings) {
    // Each core's runs arrive together and in order, so this leaves nothing to the threads' timing.
    std::ranges::stable_sort(accesses.runs, {},
                             [](const CoreRun& run) { return std::tie(run.allocation->serial, run.phase, run.core); });
    Sweep sweep(accesses, findings);
    std::vector<const CoreRun*> concurrent;
    for (auto first = accesses.runs.begin(); first != accesses.runs.end();) {
        const auto end = std::find_if(first, accesses.runs.end(), [&](const CoreRun& run) {
            return run.allocation != first->allocation || run.phase != first->phase;
        });
        // A core that takes no part in SyncAll runs beside every phase.
        std::erase_if(concurrent, [&](const CoreRun* run) {
            return run->allocation != first->allocation || run->core.block < accesses.synchronised_cores;
        });
        for (; first != end; ++first) concurrent.push_back(&*first);
        sweep.run(concurrent);
    }
}

}  // namespace toprope::check
