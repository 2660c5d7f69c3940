// The ways in which vector cores wait for each other, and for cube cores, through a workspace in global memory.
// The workspace only names the signals: it is checked for size, and the machine carries them.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi {

struct Workspaces {
    Ref global;
    Ref local;
};

// IBSet and IBWait. `cores` is how many blocks of 32 bytes each event takes.
TOPROPE_API void use_block_flag(bool sets, const Workspaces& workspaces, int64_t cores, int32_t block, int32_t event,
                                Site site);

// The vector cores take turns in the order of GetBlockIdx, round and round.
enum class TurnAction : uint8_t { Start, Wait, Pass };
TOPROPE_API void take_turns(TurnAction action, const Workspaces& workspaces, Site site);

struct BarrierGroups {
    static constexpr uint32_t kBytesPerCore = 512;

    char* workspace;
    uint32_t arriving;
    uint32_t waiting;

    constexpr uint64_t bytes() const { return uint64_t{arriving > waiting ? arriving : waiting} * kBytesPerCore; }
};
TOPROPE_API void use_group_barrier(bool arrives, const BarrierGroups& groups, uint32_t index, Site site);

// The first byte of each message.
enum class MessageState : uint8_t { FREE, VALID, QUIT, FAKE };

// The queues through which vector cores give work to a group of cube cores, and one core's place in them.
// Messages of equal depth lie side by side, in the order of their queues.
struct MessageQueues {
    static constexpr uint32_t kDepth = 4;

    char* messages = nullptr;
    uint32_t message_bytes = 0;
    uint32_t first_cube_core = 0;
    uint32_t cube_cores = 0;
    uint32_t queues = 0;
    // On a vector core.
    uint32_t queue = UINT32_MAX;
    uint32_t depth = 0;
    uint32_t unanswered = 0;  // one bit for each depth
    // On a cube core.
    uint32_t skipped = 0;

    constexpr uint64_t bytes() const { return uint64_t{kDepth} * queues * message_bytes; }
};
TOPROPE_API void check_message_queues(const MessageQueues& queues, Site site);
TOPROPE_API void assign_queue(MessageQueues& queues, uint32_t queue, Site site);
TOPROPE_API void* allocate_message(MessageQueues& queues, Site site);
// `body` is null for a message that is only its state. Returns what `await_message` takes.
TOPROPE_API uint16_t post_message(MessageQueues& queues, void* message, const void* body, MessageState state,
                                  Site site);
TOPROPE_API bool await_message(MessageQueues& queues, uint32_t offset, bool blocks, Site site);
// Waits for the message first, if `state` is not FREE.
TOPROPE_API uint16_t free_message(MessageQueues& queues, void* message, MessageState state, Site site);
TOPROPE_API bool serves_queues(const MessageQueues& queues, Site site);
// Returns once each of this cube core's queues has quit.
TOPROPE_API void serve_queues(MessageQueues& queues, void (*handle)(void* context, void* message), void* context,
                              Site site);

}  // namespace toprope::abi
