// Cores that wait for each other through a workspace: block flags, deterministic order, groups and their messages.
#pragma once

#include "toprope/abi/ordering.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

#define TOPROPE_BLOCK_FLAG(name, sets)                                                                              \
    template <bool isAIVOnly = true>                                                                                \
    TOPROPE_INLINE void name(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,     \
                             int32_t blockIdx, int32_t eventID, TOPROPE_SITE) {                                     \
        toprope::abi::use_block_flag(sets, {gmWorkspace.ref(), ubWorkspace.ref()}, ::block_num*(isAIVOnly ? 1 : 2), \
                                     blockIdx, eventID, site);                                                      \
    }
TOPROPE_BLOCK_FLAG(IBSet, true)
TOPROPE_BLOCK_FLAG(IBWait, false)
#undef TOPROPE_BLOCK_FLAG

#define TOPROPE_TURN(name, action)                                                                                \
    TOPROPE_INLINE void name(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,   \
                             TOPROPE_SITE) {                                                                      \
        toprope::abi::take_turns(toprope::abi::TurnAction::action, {gmWorkspace.ref(), ubWorkspace.ref()}, site); \
    }
TOPROPE_TURN(InitDetermineComputeWorkspace, Start)
TOPROPE_TURN(WaitPreBlock, Wait)
TOPROPE_TURN(NotifyNextBlock, Pass)
#undef TOPROPE_TURN

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
    static_assert(pipeMode == PipeMode::MTE3_MODE, "GroupBarrier takes only PipeMode::MTE3_MODE");

public:
    GroupBarrier(__gm__ uint8_t* workspace, uint32_t arriveSize, uint32_t waitSize)
        : groups_{reinterpret_cast<char*>(workspace), arriveSize, waitSize} {}

    void Arrive(uint32_t index, TOPROPE_SITE) { toprope::abi::use_group_barrier(true, groups_, index, site); }
    void Wait(uint32_t index, TOPROPE_SITE) { toprope::abi::use_group_barrier(false, groups_, index, site); }
    uint64_t GetWorkspaceLen() const { return groups_.bytes(); }

private:
    toprope::abi::BarrierGroups groups_;
};

class KfcWorkspace {
public:
    explicit KfcWorkspace(__gm__ uint8_t* workspace) : workspace_(workspace) {}

    void UpdateKfcWorkspace(uint32_t offset) { workspace_ += offset; }
    __gm__ uint8_t* GetKfcWorkspace() const { return workspace_; }

private:
    __gm__ uint8_t* workspace_;
};

using CubeMsgState = toprope::abi::MessageState;

struct CubeGroupMsgHead {
    CubeMsgState msgState;
    uint8_t aivID;
};

template <int32_t a, int32_t b>
struct IsEqual {};

template <int32_t a>
struct IsEqual<a, a> {
    using Type = void;
};

template <class Message>
class CubeResGroupHandle {
public:
    CubeResGroupHandle() = default;
    CubeResGroupHandle(__gm__ uint8_t* workspace, uint8_t blockStart, uint8_t blockSize, uint8_t msgQueueSize,
                       uint8_t /*evtID*/, TOPROPE_SITE)
        : queues_{reinterpret_cast<char*>(workspace), sizeof(Message), blockStart / 2U, blockSize / 2U, msgQueueSize} {
        static_assert(sizeof(Message) % 64 == 0, "a message's size is a multiple of 64 bytes");
        if ((blockStart | blockSize) % 2 != 0)
            toprope::abi::refuse("a group's blockStart and blockSize must be even", site);
        toprope::abi::check_message_queues(queues_, site);
    }

    void AssignQueue(uint8_t queue, TOPROPE_SITE) { toprope::abi::assign_queue(queues_, queue, site); }

    template <PipeMode = PipeMode::SCALAR_MODE>
    __gm__ Message* AllocMessage(TOPROPE_SITE) {
        return toprope::placed<__gm__ Message>(toprope::abi::allocate_message(queues_, site));
    }

    template <PipeMode = PipeMode::SCALAR_MODE>
    uint16_t PostMessage(__gm__ Message* place, const Message& message, TOPROPE_SITE) {
        return toprope::abi::post_message(queues_, place, &message, CubeMsgState::VALID, site);
    }

    uint16_t PostFakeMsg(__gm__ Message* place, TOPROPE_SITE) {
        return toprope::abi::post_message(queues_, place, nullptr, CubeMsgState::FAKE, site);
    }
    void SetQuit(__gm__ Message* place, TOPROPE_SITE) {
        toprope::abi::post_message(queues_, place, nullptr, CubeMsgState::QUIT, site);
    }

    template <bool sync = true>
    bool Wait(uint16_t offset, TOPROPE_SITE) {
        return toprope::abi::await_message(queues_, offset, sync, site);
    }

    uint16_t FreeMessage(__gm__ Message* place, CubeMsgState waitState = CubeMsgState::FREE, TOPROPE_SITE) {
        return toprope::abi::free_message(queues_, place, waitState, site);
    }

    void SetSkipMsg(uint8_t count) { queues_.skipped = count; }

    toprope::abi::MessageQueues& queues() { return queues_; }

private:
    toprope::abi::MessageQueues queues_;
};

// On a cube core of the group, this returns only when its queues have quit.
template <int groupID, class Worker, template <class, class> class CallBack, class Message>
CubeResGroupHandle<Message> CreateCubeResGroup(KfcWorkspace& workspace, uint8_t blockStart, uint8_t blockSize,
                                               uint8_t msgQueueSize, __gm__ uint8_t* tiling, TOPROPE_SITE) {
    CubeResGroupHandle<Message> handle(workspace.GetKfcWorkspace(), blockStart, blockSize, msgQueueSize, 0, site);
    workspace.UpdateKfcWorkspace(static_cast<uint32_t>(handle.queues().bytes()));
    if (!toprope::abi::serves_queues(handle.queues(), site)) return handle;
    Worker worker;
    CallBack<Worker, Message> callback;
    callback.Init(callback, worker, tiling);
    auto call = [&](void* message) { callback.Call(worker, toprope::placed<__gm__ Message>(message), handle); };
    toprope::abi::serve_queues(
        handle.queues(), [](void* context, void* message) { (*static_cast<decltype(call)*>(context))(message); }, &call,
        site);
    return handle;
}

}  // namespace AscendC
