// Cross-core flags, SyncAll, and a cube core's service to the vector cores of its block.
#include <fmt/format.h>

#include "machine/gate/gate.h"
#include "machine/grid/cooperation.h"
#include "machine/grid/flag_workspace.h"
#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/report.h"

namespace toprope::abi {
namespace {

using machine::Channel;
using machine::Core;
using machine::core_at;
using machine::CoreId;
using machine::Delivery;
using machine::fault;
using machine::Signal;
using machine::Wait;
using Purpose = Channel::Purpose;

// Documented: an id is cut to four bits, and so is its counter, whose overflow stops the core.
constexpr uint32_t kFlagIds = 16;
constexpr size_t kMostRaised = 15;

// Members `first` to `last` of each of `blocks` blocks, from `first_block`.
struct Cores {
    uint32_t first_block;
    uint32_t blocks;
    uint8_t first;
    uint8_t last;

    uint32_t size() const { return blocks * (last - first + 1U); }

    template <class Visit>
    void for_each(Visit&& visit) const {
        for (uint32_t block = first_block; block < first_block + blocks; ++block) {
            for (uint8_t member = first; member <= last; ++member) visit(CoreId{block, member});
        }
    }
};

Cores vector_cores_beside(const Core& core) { return {core.block, 1, 1, core.launch->shape().vector_cores}; }

Cores cores_of_same_kind(const Core& core) {
    const uint32_t blocks = core.launch->spec().blocks;
    return core.member == 0 ? Cores{0, blocks, 0, 0} : Cores{0, blocks, 1, core.launch->shape().vector_cores};
}

// A checker lets a sender run as far ahead as it can, which the chip may or may not, so only it reports this.
void raise_flag(Core& core, const Channel& channel, const Delivery& signals, uint32_t id, Site site) {
    if (channel.purpose == Purpose::Flag) machine::note_flag_raised(core, channel.core, id, site);
    if (machine::deliver(core, channel, signals) <= kMostRaised) return;
    machine::note_misuse(core, Kind::EventMisuse, site, [&] {
        return Finding{
            Kind::EventMisuse, machine::place_of(site),
            fmt::format("cross-core flag {} is raised again while {} has yet to consume it {} times, and its counter "
                        "holds no more",
                        id, channel.core.name(core.launch->shape()), kMostRaised),
            "have the receiver answer with a flag of its own, and wait for that before you get further ahead"};
    });
}

// Published kernels reuse a buffer without an answer, since on the chip the receiver keeps up. The checker reports that
// race; without it, the receiver runs next.
void let_receivers_run(Core& core) {
    if (core.is_mixed && !core.schedule.is_active() && !core.observers.hears<machine::Misuse>()) core.fiber->suspend();
}

void check_is_mixed(Core& core, const char* what, const char* remedy, Site site) {
    if (core.is_mixed) return;
    fault(core, Kind::Deadlock, site, fmt::format("{} for both kinds of core, and this kernel has only one", what),
          remedy);
}

void meet(Core& core, const Cores& cores, Site site) {
    const uint32_t which = cores.size() * 2 + cores.first;
    const Signal signal = machine::new_signal(core, Pipe::All, site);
    if (const Delivery all = machine::gather(core, {Purpose::SyncAll, {}, which}, signal, cores.size()))
        cores.for_each([&](CoreId other) { machine::deliver(core, {Purpose::SyncAll, other, which}, all); });
    machine::receive(core, {Purpose::SyncAll, core.id(), which},
                     {.site = site, .call = "SyncAll", .what = Wait::For::AllCores, .remedy = machine::kSyncAllRemedy});
}

uint32_t vector_core_count(const Core& core) {
    return core.launch->spec().blocks * (core.is_mixed ? core.launch->shape().vector_cores : 1);
}

// Documented: a cube core numbers the flags of its second vector core from 16.
void check_direct_flag(Core& core, const char* call, uint32_t id, Site site) {
    check_is_mixed(core, fmt::format("{} in mode 4 is", call).c_str(), "declare the kernel __mix__(1, 2)", site);
    const uint32_t ids = kFlagIds * (core.member == 0 ? core.launch->shape().vector_cores : 1);
    if (id < ids) return;
    fault(core, Kind::BadParameter, site,
          fmt::format("{} in mode 4 is given flag {}, and this core has 0 to {}", call, id, ids - 1),
          "both vector cores use 0 to 15; the cube core adds 16 for the second of them");
}

void set_direct_flag(Core& core, Pipe pipe, uint32_t id, Site site) {
    check_direct_flag(core, "CrossCoreSetFlag", id, site);
    const CoreId receiver{core.block, static_cast<uint8_t>(core.member == 0 ? 1 + id / kFlagIds : 0)};
    const uint32_t number = core.member == 0 ? id % kFlagIds : id + (core.member - 1U) * kFlagIds;
    machine::signal_after(core, pipe, site, [&core, receiver, number, id](const Signal& signal) {
        raise_flag(core, {Purpose::DirectFlag, receiver, number},
                   std::make_shared<const std::vector<Signal>>(1, signal), id, signal.site);
    });
    let_receivers_run(core);
}

}  // namespace

void set_cross_core_flag(CrossCoreMode mode, Pipe pipe, uint32_t id, Site site) {
    Core& core = core_at(site);
    if (mode == CrossCoreMode::CubeAndOneVector && pipe != Pipe::All) return set_direct_flag(core, pipe, id, site);
    if (pipe == Pipe::S || pipe == Pipe::All) {
        fault(core, Kind::BadParameter, site,
              fmt::format("CrossCoreSetFlag cannot take PIPE_{}", machine::name_of(pipe)),
              "name the pipe whose work the other cores wait for, such as PIPE_MTE3 or PIPE_FIX");
    }
    id %= kFlagIds;
    machine::note_flag_use(core, id, site);
    Cores senders = cores_of_same_kind(core);
    Cores receivers = senders;
    Channel gathering{Purpose::FlagOfKind, {0, senders.first}, id};
    if (mode != CrossCoreMode::SameKind) {
        check_is_mixed(core, fmt::format("CrossCoreSetFlag in mode {} is", static_cast<int>(mode)).c_str(),
                       "declare the kernel __mix__(1, 2), or use mode 0", site);
        const bool is_pair = mode == CrossCoreMode::VectorPair;
        if (is_pair && core.member == 0) return;
        senders = receivers = vector_cores_beside(core);
        if (!is_pair) (core.member == 0 ? senders : receivers) = {core.block, 1, 0, 0};
        gathering = {is_pair ? Purpose::FlagOfPair : Purpose::FlagOfVectors, {core.block, senders.first}, id};
    }
    machine::signal_after(
        core, pipe, site, [&core, gathering, count = senders.size(), receivers, id](const Signal& signal) {
            if (const Delivery all = machine::gather(core, gathering, signal, count))
                receivers.for_each(
                    [&](CoreId receiver) { raise_flag(core, {Purpose::Flag, receiver, id}, all, id, signal.site); });
        });
    let_receivers_run(core);
}

void wait_cross_core_flag(uint32_t id, Site site, CrossCoreMode mode, Pipe pipe) {
    Core& core = core_at(site);
    constexpr const char* kRemedy =
        "each wait needs a CrossCoreSetFlag with its id from every core that the mode names; in mode 2 a cube core "
        "waits for both of its vector cores";
    // Documented: before Ascend950 every pipe waits, whichever is named.
    if (!core.architecture->waits_by_pipe || pipe == Pipe::All) pipe = Pipe::S;
    const bool is_direct = mode == CrossCoreMode::CubeAndOneVector;
    if (is_direct)
        check_direct_flag(core, "CrossCoreWaitFlag", id, site);
    else
        id %= kFlagIds;
    machine::receive(core, {is_direct ? Purpose::DirectFlag : Purpose::Flag, core.id(), id},
                     {site, "CrossCoreWaitFlag", Wait::For::Signal, static_cast<int32_t>(id), kRemedy, pipe});
}

void sync_all(int32_t cores, bool with_cube_cores, Site site) {
    Core& core = core_at(site);
    if (with_cube_cores) check_is_mixed(core, "SyncAll<false> waits", "use SyncAll<true>, the default", site);
    const uint32_t launched = vector_core_count(core);
    if (cores < 0 || static_cast<uint32_t>(cores) > launched) {
        fault(core, Kind::BadParameter, site,
              fmt::format("SyncAll is given usedCores {}, and {} {} were launched", cores, launched,
                          core.is_mixed ? "vector cores" : "blocks"));
    }
    const uint32_t taking_part = cores == 0 ? launched : static_cast<uint32_t>(cores);
    machine::drain_pipes(core, site);
    if (core.is_mixed) {
        const uint8_t ratio = core.launch->shape().vector_cores;
        if (taking_part % ratio != 0) unimplemented("SyncAll for one of a block's two vector cores", site);
        if (core.block < taking_part / ratio && (with_cube_cores || core.member != 0))
            meet(core, {0, taking_part / ratio, with_cube_cores ? uint8_t{0} : uint8_t{1}, ratio}, site);
        return;
    }
    if (core.block >= taking_part) return;
    core.observers.tell(machine::AllCoresMet{taking_part});
    core.launch->wait_for_all(*core.fiber, taking_part, site);
}

// The chip counts arrivals in the two workspaces. Here they are only checked.
void sync_all_in_memory(const Ref& global, const Ref& local, int32_t cores, Site site) {
    Core& core = core_at(site);
    if (core.is_mixed && core.member == 0) return;
    const uint64_t bytes =
        uint64_t{cores > 0 ? static_cast<uint32_t>(cores) : core.launch->spec().blocks} * kBlockBytes;
    machine::check_global(core, global, bytes, 0, {"SyncAll", site, "uses", "gmWorkspace"});
    machine::check_local(core, local, bytes, kBlockBytes, {"SyncAll", site, "uses", "ubWorkspace"});
    sync_all(cores, false, site);
    // Only now, as the cores may clear it themselves.
    if (core.block == 0 && core.member <= 1) machine::check_cleared(core, "SyncAll", global, bytes / kBlockBytes, site);
}

void serve_vector_cores(const char* name, Site site) {
    Core& core = core_at(site);
    machine::Launch& launch = *core.launch;
    auto lock = launch.lock();
    std::deque<machine::CubeCall*>& calls = launch.mailboxes().cube_calls[core.block];
    while (launch.find({core.block, 1}) != nullptr || launch.find({core.block, 2}) != nullptr) {
        if (calls.empty()) {
            launch.sleep(*core.fiber, lock, {site, name, Wait::For::Request});
            continue;
        }
        machine::CubeCall& call = *calls.front();
        calls.pop_front();
        lock.unlock();
        machine::accept(core, {&call.asked, 1}, site);
        call.work(call.context);
        call.answered = machine::new_signal(core, Pipe::Fix, site);
        lock.lock();
        call.is_done = true;
        launch.wake(*launch.find(call.asked.sender));
    }
    launch.mailboxes().cube_calls.erase(core.block);
}

uint32_t call_cube_core(const CubeService& service, void (*work)(void* context), void* context, Pipe after, Site site) {
    Core& core = core_at(site);
    if (core.architecture->has_combined_cores) {
        machine::drain_pipes(core, site);
        work(context);
        return 0;
    }
    if (!core.is_mixed) machine::fail_on_other_core(core, service.name, site);
    machine::Launch& launch = *core.launch;
    machine::CubeCall call{work, context, machine::new_signal(core, after, site)};
    auto lock = launch.lock();
    launch.mailboxes().cube_calls[core.block].push_back(&call);
    if (machine::Fiber* const cube = launch.find({core.block, 0})) launch.wake(*cube);
    while (!call.is_done)
        launch.sleep(*core.fiber, lock, {.site = site, .call = service.name, .remedy = service.remedy});
    return call.answered.serial;
}

void await_cube_core(uint32_t ticket, Site site) {
    Core& core = core_at(site);
    if (core.architecture->has_combined_cores) return machine::drain_pipes(core, site);
    const Signal answer{{core.block, 0}, ticket};
    machine::accept(core, {&answer, 1}, site);
}

}  // namespace toprope::abi
