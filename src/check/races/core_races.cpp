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

auto key_of(const Promise& promise) { return std::tie(promise.core, promise.pipe, promise.from); }
auto key_of(const WriteBack& write_back) { return std::tie(write_back.core, write_back.line, write_back.first_store); }

// Synchronisation by hand: what a core had waited for when it wrote a polled place comes before what the poller did
// after. A larger store than a flag needs stands for all that the core had issued.
Clock promised_by(const LaunchAccesses& accesses, const CoreRun& writer, Tick tick) {
    Clock covers;
    covers.fill(tick);
    const auto next = std::ranges::upper_bound(accesses.promises, std::tie(writer.core, writer.pipe, tick), {},
                                               [](const Promise& promise) { return key_of(promise); });
    if (writer.run.bytes > kLargestFlagStore || next == accesses.promises.begin()) return covers;
    const Promise& promise = *std::prev(next);
    if (promise.core != writer.core || promise.pipe != writer.pipe) return covers;
    covers = promise.finished;
    covers[PipeOrder::index(Pipe::S)] = tick;
    return covers;
}

std::vector<CoreHandover> with_polls(const LaunchAccesses& accesses) {
    std::vector<CoreHandover> handovers = accesses.handovers;
    for (const CoreRun& writer : accesses.runs) {
        for (const Poll& poll : writer.writes ? std::span(accesses.polls) : std::span<const Poll>()) {
            if (poll.allocation != writer.allocation || poll.core == writer.core) continue;
            const auto piece = writer.run.last_overlapping(poll.bytes);
            if (!piece) continue;
            const Tick tick = writer.run.tick_of(*piece);
            handovers.push_back(
                {writer.core, poll.core, writer.pipe, tick, promised_by(accesses, writer, tick), poll.first_tick});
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

    static bool is_polled(std::span<const Poll> polls, const machine::Allocation* allocation, const Interval& bytes) {
        return std::ranges::any_of(
            polls, [&](const Poll& poll) { return poll.allocation == allocation && poll.bytes.overlaps(bytes); });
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

    // Whether the scalar store comes before the other access, and the line that holds it does not.
    bool stays_cached(const Stretch& store, const Stretch& other, const Interval& common) {
        if (!is_scalar_store(*store.of)) return false;
        const char* const data = store.of->allocation->data;
        const char* const first_line = data + common.begin / kCacheLineBytes * kCacheLineBytes;
        const Tick earliest = 0;
        for (auto line = std::ranges::lower_bound(accesses_.write_backs, std::tie(store.of->core, first_line, earliest),
                                                  {}, [](const WriteBack& one) { return key_of(one); });
             line != accesses_.write_backs.end() && line->core == store.of->core && line->line < data + common.end;
             ++line) {
            const uint64_t at = std::max(static_cast<uint64_t>(line->line - data), common.begin);
            const Moment stored = store.moment_at(at);
            if (stored.tick < line->first_store || stored.tick > line->tick) continue;
            const Moment begins = other.moment_at(at);
            if (order_.reaches(stored, begins) && !order_.reaches({stored.core, Pipe::S, line->tick}, begins))
                return true;
        }
        return false;
    }

    void judge(const Stretch& a, const Stretch& b) {
        const bool both_write = a.of->writes && b.of->writes;
        const bool shares_bytes = a.bytes.overlaps(b.bytes);
        if (!shares_bytes && !both_write) return;
        const Interval common = shares_bytes ? a.bytes.clipped(b.bytes) : a.reach.clipped(b.reach);
        const machine::Allocation& allocation = *a.of->allocation;
        if (shares_bytes && is_polled(accesses_.polls, &allocation, common)) return;
        const Stretch* cached = a.of->writes && a.of->is_cached ? &a : b.of->writes && b.of->is_cached ? &b : nullptr;
        if (is_ordered(a, b, common)) {
            cached = stays_cached(a, b, common) ? &a : stays_cached(b, a, common) ? &b : nullptr;
            if (cached == nullptr) return;
        }

        const auto all_same = [&](const Interval& bytes) {
            return GlobalShadow::of(allocation).rewrites(bytes, accesses_.launch) ==
                   std::pair(Rewrite::SameBytes, Rewrite::SameBytes);
        };
        if (!shares_bytes && all_same(a.bytes) && all_same(b.bytes)) return;
        const bool is_identical = both_write && shares_bytes && !a.of->run.source.is_atomic &&
                                  !b.of->run.source.is_atomic && all_same(common);
        // The reader, or else the higher core, is the one that the report leads with.
        const bool a_leads =
            std::tuple(cached != &a, !a.of->writes, a.of->core) > std::tuple(cached != &b, !b.of->writes, b.of->core);
        const Stretch& lead = a_leads ? a : b;
        const Stretch& other = a_leads ? b : a;
        findings_.add(
            Kind::CoreRace, lead.of->run.source.where, other.of->run.source.where,
            [&] { return describe(lead, other, shares_bytes ? common : lead.bytes, is_identical, cached != nullptr); },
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

    // The access that its core has issued, but not waited for, when it lets the other core go on.
    const Stretch* passed_by_flag(const Stretch& a, const Stretch& b, const Interval& bytes) {
        for (const Stretch* earlier : {&a, &b}) {
            const Moment ends = earlier->moment_at(bytes.begin);
            if (order_.reaches({ends.core, Pipe::S, ends.tick}, (earlier == &a ? b : a).moment_at(bytes.begin)))
                return earlier;
        }
        return nullptr;
    }

    std::string remedy_for(const Stretch& lead, const Stretch& other, const Interval& bytes) {
        if (const Stretch* const passed = passed_by_wait(lead, other, bytes)) {
            return fmt::format(
                "on this chip CrossCoreWaitFlag holds only the pipe that it names: have {} wait on PIPE_{}",
                passed->of->core.name(accesses_.shape), machine::name_of(passed->of->pipe));
        }
        if (lead.of->pipe == Pipe::S && !lead.of->writes &&
            is_polled(accesses_.cached_polls, lead.of->allocation, bytes))
            return fmt::format("if this loop waits for the other core, {}; if not, put SyncAll before it", kPollRemedy);
        if ((lead.of->core.member == 0) != (other.of->core.member == 0))
            return "order the two with CrossCoreSetFlag, on the pipe of the earlier access, and CrossCoreWaitFlag";
        if (const Stretch* const passed = passed_by_flag(lead, other, bytes)) {
            return fmt::format("the flag can land before its data: have {} wait for {} before it raises the flag",
                               passed->of->core.name(accesses_.shape), machine::name_of(passed->of->pipe));
        }
        return lead.of->writes ? "give each core its own part with GetBlockIdx(), mind that DataCopy moves whole "
                                 "32-byte blocks, or use SetAtomicAdd"
                               : "put SyncAll between the write and the read";
    }

    Finding describe(const Stretch& lead, const Stretch& other, const Interval& bytes, bool is_identical,
                     bool is_unflushed) {
        const machine::Allocation& allocation = *lead.of->allocation;
        const std::string action =
            fmt::format("{} {} {}", lead.of->core.name(accesses_.shape), lead.of->writes ? "writes" : "reads",
                        machine::describe_global(allocation, allocation.data + bytes.begin, bytes.size()));
        const std::string rival = other.of->core.name(accesses_.shape);
        Finding finding{Kind::CoreRace, lead.of->run.source.where.place(), {}};
        if (is_unflushed) {
            finding.message =
                fmt::format("{} while {}'s scalar store may still be in that core's cache", action, rival);
            finding.remedy =
                "neither SyncAll nor a flag flushes the scalar cache: call DataCacheCleanAndInvalid after the store, "
                "or store with DataCopy";
        } else if (lead.of->is_cached) {
            finding.message =
                fmt::format("{} from a line that its scalar cache may have loaded before {} wrote them", action, rival);
            finding.remedy = kStaleRemedy;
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
            finding.remedy = remedy_for(lead, other, bytes);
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

void CoreAccesses::take(CoreAccesses& other) {
    const auto move = [](auto& to, auto& from) {
        to.insert(to.end(), from.begin(), from.end());
        from.clear();
    };
    move(runs, other.runs);
    move(polls, other.polls);
    move(cached_polls, other.cached_polls);
    move(handovers, other.handovers);
    move(write_backs, other.write_backs);
    move(promises, other.promises);
}

void find_core_races(LaunchAccesses& accesses, Findings& findings) {
    std::ranges::sort(accesses.promises, {}, [](const Promise& promise) { return key_of(promise); });
    std::ranges::sort(accesses.write_backs, {}, [](const WriteBack& write_back) { return key_of(write_back); });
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
