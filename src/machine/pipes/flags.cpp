#include "machine/pipes/flags.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/report.h"

namespace toprope::machine {
namespace {

using abi::Pipe;

void check_event(Core& core, const char* call, Pipe from, Pipe to, int32_t id, Site site) {
    if (id < 0 || static_cast<uint32_t>(id) >= core.architecture->event_ids) {
        fault(core, Kind::BadParameter, site,
              fmt::format("{} is given event id {}; ids run from 0 to {}", call, id, core.architecture->event_ids - 1));
    }
    if (from == Pipe::All || to == Pipe::All)
        fault(core, Kind::BadParameter, site, fmt::format("{} cannot take PIPE_ALL", call));
}

// Removes the oldest entry for this flag, and returns whether there was one.
bool take(std::vector<Flags::Pending>& list, Pipe from, Pipe to, uint32_t id) {
    const auto found = std::ranges::find_if(list, [&](const auto& flag) { return flag.is(from, to, id); });
    if (found == list.end()) return false;
    list.erase(found);
    return true;
}

[[noreturn]] void fail_awaiting(Core& core, const Flags::Pending& wait, const char* needed_by, Site site) {
    const std::string event = event_name(wait.from, wait.to);
    Finding finding{
        Kind::Deadlock, place_of(wait.site),
        fmt::format("{} waits for {} with id {}, which no SetFlag has raised", name_of(wait.to), event, wait.id),
        fmt::format("each WaitFlag needs a SetFlag<{}>({}) before it; in a loop, set it once before the "
                    "first round",
                    event, wait.id)};
    if (site.file() != nullptr) {
        finding.notes.push_back({place_of(site), fmt::format("{} cannot start until then", needed_by)});
    }
    for (const Flags::Pending& raised : core.flags.raised) {
        if (finding.notes.size() > 2) break;
        finding.notes.push_back({place_of(raised.site), fmt::format("this raises another flag: {} with id {}",
                                                                    event_name(raised.from, raised.to), raised.id)});
    }
    fault(core, std::move(finding));
}

// Documented: a flag that is set twice is undefined, and PIPE_ALL then hangs.
void check_not_doubled(Core& core) {
    const std::vector<Flags::Pending>& raised = core.flags.raised;
    for (auto second = raised.begin(); second != raised.end(); ++second) {
        const auto first = std::find_if(
            raised.begin(), second, [&](const auto& flag) { return flag.is(second->from, second->to, second->id); });
        if (first != second) fault(core, doubled_flag(*first, second->site));
    }
}

}  // namespace

std::string event_name(Pipe from, Pipe to) { return fmt::format("HardEvent::{}_{}", name_of(from), name_of(to)); }

Finding doubled_flag(const Flags::Pending& first, Site again) {
    return Finding{Kind::EventMisuse, place_of(again),
                   fmt::format("{} with id {} is set again before a WaitFlag has taken it, which can hang the core",
                               event_name(first.from, first.to), first.id),
                   "wait for the flag before you set it again, or give the second its own id from AllocEventID"}
        .with_note(place_of(first.site), "it was set here");
}

void fail_blocked_pipe(Core& core, Pipe pipe, const char* needed_by, Site site) {
    fail_awaiting(core, *std::ranges::find(core.flags.awaited, pipe, &Flags::Pending::to), needed_by, site);
}

void fail_on_other_core(Core& core, const char* call, Site site) {
    const bool is_cube = core.kind == abi::CoreKind::Cube;
    fault(core, Kind::BadParameter, site,
          fmt::format("{} needs a {} core, and this kernel runs on {} cores", call, is_cube ? "vector" : "cube",
                      is_cube ? "cube" : "vector"),
          is_cube ? "declare the kernel __vector__, or with KERNEL_TYPE_AIV_ONLY; for both kinds, __mix__(1, 2)"
                  : "declare the kernel __cube__, or with KERNEL_TYPE_AIC_ONLY; for both kinds, __mix__(1, 2)");
}

void drain_pipes(Core& core, Site site) {
    if (!core.flags.awaited.empty()) fail_awaiting(core, core.flags.awaited.front(), "this barrier", site);
    if (core.flags.raised.size() > 1) check_not_doubled(core);
    core.publish_stores();
    if (core.observer != nullptr) core.observer->barrier(Pipe::All, site);
}

}  // namespace toprope::machine

namespace toprope::abi {

using machine::Core;
using machine::core_at;

void set_flag(Pipe from, Pipe to, int32_t id, Site site) {
    Core& core = core_at(site);
    machine::check_event(core, "SetFlag", from, to, id, site);
    machine::Flags& flags = core.flags;
    if ((flags.blocked_pipes & (1U << static_cast<unsigned>(from))) != 0)
        machine::fail_blocked_pipe(core, from, "this SetFlag", site);
    if (core.observer != nullptr) core.observer->flag_set(from, to, id, site);
    // A pipe may start to wait before the flag is set, as long as nothing was queued behind the wait.
    if (machine::take(flags.awaited, from, to, id)) {
        flags.blocked_pipes = 0;
        for (const auto& wait : flags.awaited) flags.blocked_pipes |= 1U << static_cast<unsigned>(wait.to);
        if (core.observer != nullptr) core.observer->flag_awaited(from, to, id, site);
        return;
    }
    flags.raised.push_back({from, to, static_cast<uint8_t>(id), site});
    constexpr size_t kMoreThanExist = kPipeCount * kPipeCount * 8;
    if (flags.raised.size() > kMoreThanExist) machine::check_not_doubled(core);
}

void wait_flag(Pipe from, Pipe to, int32_t id, Site site) {
    Core& core = core_at(site);
    machine::check_event(core, "WaitFlag", from, to, id, site);
    if (machine::take(core.flags.raised, from, to, id)) {
        if (core.observer != nullptr) core.observer->flag_awaited(from, to, id, site);
        return;
    }
    core.flags.awaited.push_back({from, to, static_cast<uint8_t>(id), site});
    core.flags.blocked_pipes |= 1U << static_cast<unsigned>(to);
    if (to == Pipe::S) machine::fail_blocked_pipe(core, to, nullptr, Site());
}

void pipe_barrier(Pipe pipe, Site site) {
    Core& core = core_at(site);
    if (pipe == Pipe::All) {
        machine::drain_pipes(core, site);
    } else if (core.observer != nullptr) {
        core.observer->barrier(pipe, site);
    }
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
    machine::check_event(core, "ReleaseEventID", from, to, id, site);
    core.flags.reserved_ids[static_cast<size_t>(from)][static_cast<size_t>(to)] &= ~(1U << static_cast<unsigned>(id));
}

void flush_scalar_cache(const void* address, Site site) {
    Core& core = core_at(site);
    if (core.observer != nullptr) core.observer->scalar_cache_flushed(address);
}

}  // namespace toprope::abi
