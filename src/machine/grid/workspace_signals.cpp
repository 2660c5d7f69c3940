// IBSet and IBWait, deterministic order, GroupBarrier, and the message queues of a group of cube cores.
#include "toprope/abi/ordering.h"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include "machine/gate/gate.h"
#include "machine/grid/flag_workspace.h"
#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"

namespace toprope::abi {
namespace {

using machine::Channel;
using machine::Core;
using machine::core_at;
using machine::fault;

// The signals that stand for what the chip would keep at this address.
Channel channel_at(const void* address, uint8_t use = 0) {
    const auto bits = reinterpret_cast<uintptr_t>(address);
    return {Channel::Purpose::Slot, {static_cast<uint32_t>(bits >> 32U), use}, static_cast<uint32_t>(bits)};
}

// Assumed for all of these calls: a core signals once every pipe has finished.
machine::Delivery signal_from(Core& core, Site site) {
    return std::make_shared<const std::vector<machine::Signal>>(1, machine::new_signal(core, Pipe::All, site));
}

void check_index(Core& core, const char* call, const char* name, int64_t index, int64_t end, Site site) {
    if (index < 0 || index >= end)
        fault(core, Kind::BadParameter, site,
              fmt::format("{} is given {} {}, and takes 0 to {}", call, name, index, end - 1));
}

// Documented: these calls have an effect only on vector cores.
Core* vector_core(Site site) {
    Core& core = core_at(site);
    return core.kind == CoreKind::Vector ? &core : nullptr;
}

void check_workspaces(Core& core, const char* call, const Workspaces& given, uint64_t global_bytes,
                      uint64_t local_bytes, Site site) {
    machine::check_global(core, given.global, global_bytes, 0, {call, site, "uses", "gmWorkspace"});
    machine::check_local(core, given.local, local_bytes, kBlockBytes, {call, site, "uses", "ubWorkspace"});
}

constexpr uint8_t kAnswer = 1;
constexpr uint8_t kDoorbell = 2;
constexpr uint8_t kStarted = 3;

uint32_t queues_per_core(const MessageQueues& queues) {
    return (queues.queues + queues.cube_cores - 1) / queues.cube_cores;
}

char* message_at(const MessageQueues& queues, uint32_t depth, uint32_t queue) {
    return queues.messages + (size_t{depth} * queues.queues + queue) * queues.message_bytes;
}

std::atomic_ref<MessageState> state_of(void* message) { return std::atomic_ref(*static_cast<MessageState*>(message)); }

// Rung after each message for the cube core that serves this queue.
Channel doorbell_of(const MessageQueues& queues, uint32_t queue) {
    return channel_at(message_at(queues, 0, queue / queues_per_core(queues) * queues_per_core(queues)), kDoorbell);
}

uint16_t depth_of(Core& core, const MessageQueues& queues, const char* call, const void* message, Site site) {
    const auto offset = static_cast<uint64_t>(static_cast<const char*>(message) - queues.messages);
    if (offset >= queues.bytes() || offset % queues.message_bytes != 0)
        fault(core, Kind::BadParameter, site,
              fmt::format("{} is given a pointer to none of its group's messages", call));
    return static_cast<uint16_t>(offset / queues.message_bytes / queues.queues);
}

void check_assigned(Core& core, const MessageQueues& queues, const char* call, Site site) {
    if (queues.queue >= queues.queues)
        fault(core, Kind::QueueMisuse, site, fmt::format("{} is called before AssignQueue", call));
}

}  // namespace

void use_block_flag(bool sets, const Workspaces& workspaces, int64_t cores, int32_t block, int32_t event, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return;
    const char* const call = sets ? "IBSet" : "IBWait";
    check_index(*core, call, "blockIdx", block, std::max(cores, block_num * sub_blocks), site);
    check_index(*core, call, "eventID", event, INT32_MAX, site);
    const auto offset = static_cast<uint64_t>(cores * event + block) * kBlockBytes;
    check_workspaces(*core, call, workspaces, offset + kBlockBytes, kBlockBytes, site);
    char* const flag = workspaces.global.data + offset;
    if (sets) {
        machine::check_cleared(*core, call, {flag}, 1, site);
        machine::deliver(*core, channel_at(flag), signal_from(*core, site));
    } else {
        machine::drain_pipes(*core, site);
        machine::receive(*core, channel_at(flag), {.site = site, .call = call, .id = event});
    }
}

// Assumed: from the second round on, the first core waits for the last.
void take_turns(TurnAction action, const Workspaces& workspaces, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return;
    constexpr std::array kCalls = {"InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"};
    const char* const call = kCalls[static_cast<size_t>(action)];
    const uint64_t bytes = static_cast<uint64_t>(block_num) * kBlockBytes;
    check_workspaces(*core, call, workspaces, bytes, bytes + kBlockBytes, site);
    const int64_t own = block_idx * sub_blocks + sub_block;
    const auto turn_of = [&](int64_t index, uint8_t use = 0) {
        Channel channel = channel_at(workspaces.global.data + index % (block_num * sub_blocks), use);
        channel.purpose = Channel::Purpose::Turn;
        return channel;
    };
    auto lock = core->launch->lock();
    const bool is_first_call = core->launch->mailboxes().boxes.try_emplace(turn_of(own, kStarted)).second;
    lock.unlock();
    if (action == TurnAction::Start) {
        if (is_first_call && own == 0) machine::deliver(*core, turn_of(own), signal_from(*core, site));
    } else if (is_first_call) {
        fault(*core, Kind::EventMisuse, site,
              fmt::format("{} is called before InitDetermineComputeWorkspace has been given this workspace", call));
    } else if (action == TurnAction::Pass) {
        machine::deliver(*core, turn_of(own + 1), signal_from(*core, site));
    } else {
        machine::drain_pipes(*core, site);
        machine::receive(*core, turn_of(own), {site, call});
    }
}

void use_group_barrier(bool arrives, const BarrierGroups& groups, uint32_t index, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return;
    const char* const call = arrives ? "GroupBarrier::Arrive" : "GroupBarrier::Wait";
    check_index(*core, call, "index", index, arrives ? groups.arriving : groups.waiting, site);
    machine::check_global(*core, {groups.workspace}, groups.bytes(), 0, {call, site, "uses", "its workspace"});
    const auto part_of = [&](size_t member) { return groups.workspace + member * BarrierGroups::kBytesPerCore; };
    machine::check_cleared(*core, call, {part_of(index)}, 1, site);
    if (!arrives) return machine::receive(*core, channel_at(part_of(index)), {site, call});
    const machine::Delivery all = machine::gather(*core, channel_at(groups.workspace),
                                                  machine::new_signal(*core, Pipe::All, site), groups.arriving);
    for (uint32_t waiter = 0; all && waiter < groups.waiting; ++waiter)
        machine::deliver(*core, channel_at(part_of(waiter)), all);
}

void check_message_queues(const MessageQueues& queues, Site site) {
    Core& core = core_at(site);
    if (!core.is_mixed) machine::fail_on_other_core(core, "CubeResGroupHandle", site);
    if (queues.cube_cores == 0 || queues.queues < queues.cube_cores ||
        queues.first_cube_core + queues.cube_cores > block_num) {
        fault(core, Kind::BadParameter, site,
              fmt::format("a group is given {} queues and {} cube cores from core {}, and {} blocks were launched",
                          queues.queues, queues.cube_cores, queues.first_cube_core, block_num),
              "blockStart and blockSize count two for each cube core, and each cube core needs a queue");
    }
    machine::check_global(core, {queues.messages}, queues.bytes(), 0,
                          {"CubeResGroupHandle", site, "uses", "its workspace"});
}

void assign_queue(MessageQueues& queues, uint32_t queue, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return;
    check_index(*core, "AssignQueue", "queue", queue, queues.queues, site);
    queues.queue = queue;
}

void* allocate_message(MessageQueues& queues, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return queues.messages;
    check_assigned(*core, queues, "AllocMessage", site);
    const uint32_t depth = std::exchange(queues.depth, (queues.depth + 1) % MessageQueues::kDepth);
    await_message(queues, depth, true, site);
    return message_at(queues, depth, queues.queue);
}

uint16_t post_message(MessageQueues& queues, void* message, const void* body, MessageState state, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return 0;
    check_assigned(*core, queues, "PostMessage", site);
    const uint16_t depth = depth_of(*core, queues, "PostMessage", message, site);
    if (body != nullptr) {
        machine::TouchedBytes place{{static_cast<char*>(message)}, Space::Global, "its message", queues.message_bytes};
        core->schedule.finish(Pipe::MTE3, "PostMessage", site);
        machine::perform(*core, {"PostMessage", site, Pipe::MTE3, {}, {&place, 1}}, [&] {
            std::memcpy(static_cast<char*>(message) + 1, static_cast<const char*>(body) + 1, queues.message_bytes - 1);
        });
    }
    queues.unanswered |= 1U << depth;
    const machine::Delivery signal = signal_from(*core, site);
    machine::deliver(*core, channel_at(message), signal);
    state_of(message) = state;
    machine::deliver(*core, doorbell_of(queues, queues.queue), std::make_shared<const std::vector<machine::Signal>>());
    return depth;
}

bool await_message(MessageQueues& queues, uint32_t offset, bool blocks, Site site) {
    Core* const core = vector_core(site);
    if (core == nullptr) return true;
    check_assigned(*core, queues, "Wait", site);
    check_index(*core, "Wait", "offset", offset, MessageQueues::kDepth, site);
    if ((queues.unanswered >> offset & 1U) == 0) return true;
    char* const message = message_at(queues, offset, queues.queue);
    if (!blocks && state_of(message) != MessageState::FREE) {
        poll(site);
        return false;
    }
    machine::receive(*core, channel_at(message, kAnswer), {site, "CubeResGroupHandle::Wait"});
    queues.unanswered &= ~(1U << offset);
    return true;
}

uint16_t free_message(MessageQueues& queues, void* message, MessageState state, Site site) {
    Core& core = core_at(site);
    const uint16_t depth = depth_of(core, queues, "FreeMessage", message, site);
    const auto queue =
        static_cast<uint32_t>((static_cast<char*>(message) - queues.messages) / queues.message_bytes % queues.queues);
    // A message that was merged into another may not have been posted yet.
    while (state_of(message) == MessageState::FREE || (state != MessageState::FREE && state_of(message) != state))
        machine::receive(core, doorbell_of(queues, queue), {site, "FreeMessage"});
    if (state_of(message) == MessageState::FAKE) machine::receive(core, channel_at(message), {site, "FreeMessage"});
    const machine::Delivery answer = signal_from(core, site);
    state_of(message) = MessageState::FREE;
    machine::deliver(core, channel_at(message, kAnswer), answer);
    return depth;
}

bool serves_queues(const MessageQueues& queues, Site site) {
    const Core& core = core_at(site);
    return core.kind == CoreKind::Cube && core.block - queues.first_cube_core < queues.cube_cores;
}

void serve_queues(MessageQueues& queues, void (*handle)(void* context, void* message), void* context, Site site) {
    constexpr uint32_t kHasQuit = UINT32_MAX;
    Core& core = core_at(site);
    const uint32_t first = std::min((core.block - queues.first_cube_core) * queues_per_core(queues), queues.queues);
    std::vector<uint32_t> depths(std::min(queues_per_core(queues), queues.queues - first));
    const auto advance = [&](size_t index) {
        if (index < depths.size() && depths[index] != kHasQuit)
            depths[index] = (depths[index] + 1) % MessageQueues::kDepth;
    };
    while (std::ranges::any_of(depths, [](uint32_t depth) { return depth != kHasQuit; })) {
        bool is_idle = true;
        for (uint32_t index = 0; index < depths.size(); ++index) {
            if (depths[index] == kHasQuit) continue;
            char* const message = message_at(queues, depths[index], first + index);
            const MessageState state = state_of(message);
            if (state != MessageState::VALID && state != MessageState::QUIT) continue;
            is_idle = false;
            machine::receive(core, channel_at(message), {site, "CreateCubeResGroup"});
            if (state == MessageState::QUIT) {
                free_message(queues, message, state, site);
                depths[index] = kHasQuit;
                continue;
            }
            queues.skipped = 0;
            // Assumed, from published callbacks: they refresh only the cache lines after a message's first.
            flush_scalar_cache(message, site);
            handle(context, message);
            for (uint32_t taken = 0; taken <= queues.skipped; ++taken) advance(index + taken);
        }
        if (is_idle) machine::receive(core, doorbell_of(queues, first), {site, "CreateCubeResGroup"});
    }
}

}  // namespace toprope::abi
