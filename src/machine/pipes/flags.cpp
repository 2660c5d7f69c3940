#include "machine/pipes/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "machine/pipes/order.h"
#include "machine/report.h"

namespace toprope::machine {
namespace {

using abi::Pipe;

// Assumed: the chip takes an id's low bits, since published code sets and awaits one that it never initialised. An id
// just out of range was meant, and would share another's flag.
[[gnu::cold]] uint32_t stray_event_id(Core& core, const char* call, int32_t id, Site site) {
    const uint32_t count = core.architecture->event_ids;
    std::string message = fmt::format("{} is given event id {}; ids run from 0 to {}", call, id, count - 1);
    if (id >= -1 && id < static_cast<int32_t>(2 * count)) fault(core, Kind::BadParameter, site, std::move(message));
    if (should_warn(core, site))
        warn(core, Kind::BadParameter, site, std::move(message), "initialise the variable that holds the id");
    return static_cast<uint32_t>(id) % count;
}

uint32_t checked_id(Core& core, const char* call, Pipe from, Pipe to, int32_t id, Site site) {
    if (from == Pipe::All || to == Pipe::All)
        fault(core, Kind::BadParameter, site, fmt::format("{} cannot take PIPE_ALL", call));
    const auto given = static_cast<uint32_t>(id);
    return given < core.architecture->event_ids ? given : stray_event_id(core, call, id, site);
}

// Assumed: code that both kinds of core run names the vector pipe on a cube core, where published kernels survive it.
bool is_for_other_core(const Core& core, Pipe from, Pipe to) {
    return core.is_mixed && (from == Pipe::V || to == Pipe::V) && !has_space(core, abi::Space::UB);
}

// Removes the oldest entry for this flag, and returns whether there was one.
bool take(std::vector<Handover>& list, const Handover& flag) {
    const auto found = std::ranges::find(list, flag.token, &Handover::token);
    if (found == list.end()) return false;
    list.erase(found);
    return true;
}

// A kernel's first use of such a flag decides whether it counts on the TPipe's.
bool take_lendable(Core& core, const Handover& flag) {
    const unsigned bit = 1U << flag.flag_id();
    if (flag.from != Pipe::M || flag.to != Pipe::MTE1 || (core.flags.lendable_ids & bit) == 0) return false;
    core.flags.lendable_ids &= ~bit;
    return true;
}

Finding doubled_flag(const Handover& first, Site again) {
    return Finding{Kind::EventMisuse, place_of(again),
                   fmt::format("{} with id {} is set again before a WaitFlag has taken it, which can hang the core",
                               event_name(first.from, first.to), first.flag_id()),
                   "wait for the flag before you set it again, or give the second its own id from AllocEventID"}
        .with_note(place_of(first.site), "it was set here");
}

void report_doubled(Core& core, const Flags::Doubled& flag, Severity severity) {
    const auto describe = [&] { return doubled_flag(flag.first, flag.again); };
    core.observers.tell(Misuse{Kind::EventMisuse, flag.again, describe, flag.first.site, severity});
}

// Published kernels survive "set, work, set, wait": the wait is issued long before the work lets the second set happen.
void settle_doubled(Core& core, const Handover* wait) {
    const std::optional<Flags::Doubled> flag = std::exchange(core.flags.doubled, std::nullopt);
    if (!flag) return;
    const bool is_taken_at_once = wait != nullptr && wait->token == flag->first.token &&
                                  core.watched_instructions == core.flags.instructions_at_last_set;
    report_doubled(core, *flag, is_taken_at_once ? Severity::Warning : Severity::Error);
}

void note_if_doubled(Core& core, const Handover& flag) {
    settle_doubled(core, nullptr);
    Flags& flags = core.flags;
    const bool follows_work =
        std::exchange(flags.instructions_at_last_set, core.watched_instructions) != core.watched_instructions;
    const auto first = std::ranges::find(flags.raised, flag.token, &Handover::token);
    if (first == flags.raised.end()) return;
    if (follows_work && first + 1 == flags.raised.end())
        flags.doubled = {*first, flag.site};
    else
        report_doubled(core, {*first, flag.site}, Severity::Error);
}

// Documented: a flag that is set twice is undefined, and PIPE_ALL then hangs.
void check_not_doubled(Core& core) {
    const std::vector<Handover>& raised = core.flags.raised;
    for (auto second = raised.begin(); second != raised.end(); ++second) {
        const auto first = std::ranges::find(raised.begin(), second, second->token, &Handover::token);
        if (first != second) fault(core, doubled_flag(*first, second->site));
    }
}

}  // namespace

std::string event_name(Pipe from, Pipe to) { return fmt::format("HardEvent::{}_{}", name_of(from), name_of(to)); }

void fail_awaiting(Core& core, const Handover& wait, std::optional<Note> held) {
    const std::string event = event_name(wait.from, wait.to);
    Finding finding{
        Kind::Deadlock, place_of(wait.site),
        fmt::format("{} waits for {} with id {}, which no SetFlag has raised", name_of(wait.to), event, wait.flag_id()),
        fmt::format("each WaitFlag needs a SetFlag<{}>({}) before it; in a loop, set it once before the "
                    "first round",
                    event, wait.flag_id())};
    if (held) finding.notes.push_back(std::move(*held));
    for (const Handover& raised : core.flags.raised) {
        if (finding.notes.size() > 2) break;
        finding.notes.push_back(
            {place_of(raised.site), fmt::format("this raises another flag: {} with id {}",
                                                event_name(raised.from, raised.to), raised.flag_id())});
    }
    fault(core, std::move(finding));
}

void raise_flags_of_pipe(Core& core) { core.flags.lendable_ids = core.architecture->has_combined_cores ? 0 : 0b111; }

void await_flags_of_pipe(Core& core) {
    core.flags.lendable_ids = 0;
    for (const Handover& wait : std::exchange(core.flags.borrowed, {}))
        abi::wait_flag(wait.from, wait.to, static_cast<int32_t>(wait.flag_id()), wait.site);
}

void drain_pipes(Core& core, Site site) {
    order(core, Pipe::All, Pipe::S, Handover::Cause::Barrier, site);
    if (core.flags.raised.size() > 1) check_not_doubled(core);
    core.publish_stores();
}

}  // namespace toprope::machine

namespace toprope::abi {

using machine::Core;
using machine::core_at;
using machine::Handover;

void set_flag(Pipe from, Pipe to, int32_t id, Site site) {
    Core& core = core_at(site);
    if (machine::is_for_other_core(core, from, to)) return;
    const Handover flag = Handover::flag(from, to, machine::checked_id(core, "SetFlag", from, to, id, site), site);
    machine::take_lendable(core, flag);
    if (core.is_watched) {
        machine::note_if_doubled(core, flag);
        machine::release(core, {flag});
        if (core.schedule.is_active() && core.schedule.give_to_early_wait(flag)) return;
    }
    core.flags.raised.push_back(flag);
    constexpr size_t kMoreThanExist = kPipeCount * kPipeCount * machine::kMostEventIds;
    if (core.flags.raised.size() > kMoreThanExist) machine::check_not_doubled(core);
}

// Assumed from the guide: a wait holds only its pipe, so the scalar unit may issue the set after it.
void wait_flag(Pipe from, Pipe to, int32_t id, Site site) {
    Core& core = core_at(site);
    if (machine::is_for_other_core(core, from, to)) return;
    const Handover flag = Handover::flag(from, to, machine::checked_id(core, "WaitFlag", from, to, id, site), site);
    if (core.flags.doubled) machine::settle_doubled(core, &flag);
    if (machine::take(core.flags.raised, flag)) {
        if (core.is_watched) machine::acquire(core, {flag});
    } else if (machine::take_lendable(core, flag)) {
        core.flags.borrowed.push_back(flag);
    } else if (to == Pipe::S) {
        core.schedule.finish(from, nullptr, Site());  // a wait that holds that pipe came first
        machine::fail_awaiting(core, flag, std::nullopt);
    } else {
        core.schedule.add_early_wait({flag});
    }
}

void pipe_barrier(Pipe pipe, Site site) {
    Core& core = core_at(site);
    if (pipe == Pipe::All) return machine::drain_pipes(core, site);
    if (pipe != Pipe::S) machine::order(core, pipe, pipe, Handover::Cause::Barrier, site);  // that keeps its own order
}

int32_t find_event(Pipe from, Pipe to, bool reserve, Site site) {
    Core& core = core_at(site);
    uint8_t& reserved = core.flags.reserved_ids[static_cast<size_t>(from)][static_cast<size_t>(to)];
    const auto id = static_cast<uint32_t>(std::countr_one(reserved));
    if (id >= core.architecture->event_ids) {
        machine::fault(core, Kind::EventMisuse, site,
                       fmt::format("all {} ids of {} are taken", id, machine::event_name(from, to)),
                       "give each id from AllocEventID back with ReleaseEventID");
    }
    if (reserve) reserved |= 1U << id;
    return static_cast<int32_t>(id);
}

void release_event(Pipe from, Pipe to, int32_t id, Site site) {
    Core& core = core_at(site);
    id = static_cast<int32_t>(machine::checked_id(core, "ReleaseEventID", from, to, id, site));
    uint8_t& reserved = core.flags.reserved_ids[static_cast<size_t>(from)][static_cast<size_t>(to)];
    const unsigned bit = 1U << static_cast<unsigned>(id);
    const auto describe = [&] {
        return Finding{Kind::EventMisuse, machine::place_of(site),
                       fmt::format("ReleaseEventID is given id {} of {}, which AllocEventID has not handed out", id,
                                   machine::event_name(from, to)),
                       "release each id once, for the event that it came from; one from FetchEventID needs no release"};
    };
    if ((reserved & bit) == 0)
        core.observers.tell(machine::Misuse{Kind::EventMisuse, site, describe, Site(), Severity::Warning});
    reserved &= ~bit;
}

}  // namespace toprope::abi
