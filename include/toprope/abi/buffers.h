// On-chip allocation and queues.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi {

inline constexpr uint32_t kMaxBuffers = 64;

// A range of on-chip bytes that is handed out from the front.
struct Arena {
    uint32_t begin = 0;
    uint32_t next = 0;
    uint32_t end = 0;
};

struct Span {
    Ref ref;
    uint32_t bytes = 0;
};

// The pipe that has worked on a tensor, and the one that will.
struct Handoff {
    Pipe from;
    Pipe to;
};

struct Queue {
    Space space;
    Pipe producer;
    Pipe consumer;
    uint8_t depth;
    uint8_t count = 0;  // buffers, in consecutive slots
    uint8_t next = 0;   // where the search for a free one starts
    uint8_t head = 0;
    uint8_t size = 0;
    uint16_t first_slot = kNoSlot;
    uint16_t ring[kMaxBuffers];

    Queue(Space buffer_space, Pipe from, Pipe to, uint8_t max_queued)
        : space(buffer_space), producer(from), consumer(to), depth(max_queued) {}
};

struct Placement {
    uint32_t address;
    uint32_t bytes;
};

enum class PipeAction : uint8_t { Open, Reset, Close, CloseWithoutBarrier, Use };

// `pipe` is the user's TPipe object, for GetTPipePtr.
TOPROPE_API void manage_pipe(void* pipe, PipeAction action, Site site);
TOPROPE_API void* current_pipe(Site site);

// A null `arena` means the core's TPipe.
TOPROPE_API void init_queue(Arena* arena, Queue& queue, uint32_t count, uint32_t bytes, Site site);
TOPROPE_API void init_placed_queue(Queue& queue, const Placement* places, uint32_t count, Site site);
TOPROPE_API Span init_buffer(Arena* arena, Space space, uint32_t bytes, Site site);
TOPROPE_API Arena init_pool(Arena* arena, Space space, uint32_t bytes, const Arena* shared, Site site);
TOPROPE_API void reset_pool(Arena& pool, Site site);
TOPROPE_API Span unclaimed_space(Space space, Site site);
TOPROPE_API Span buffer_view(const Span& buffer, uint64_t offset, uint64_t bytes, const char* name, Site site);

TOPROPE_API Arena open_allocator(Space space, Site site);
TOPROPE_API Span allocate_tensor(Arena& arena, uint64_t bytes, Site site);
TOPROPE_API Span place_tensor(Space space, uint32_t address, uint64_t bytes, Site site);

// One `__ubuf__` variable. Its address identifies the declaration.
struct StaticBuffer {
    const char* name;
    Site site;
    Space space;
    uint64_t bytes;  // zero for an `extern` array, whose size the launch gives
    uint32_t alignment;
};
TOPROPE_API void* static_address(const StaticBuffer& buffer);

// Chip addresses are offsets into a space; host addresses pass through unchanged.
TOPROPE_API void* local_pointer(Space space, uint64_t address, Site site);
TOPROPE_API uint64_t local_address(const void* pointer);

TOPROPE_API Ref alloc_tensor(Queue& queue, Site site);
TOPROPE_API void enqueue(Queue& queue, Ref tensor, Handoff pipes, Site site);
TOPROPE_API Ref dequeue(Queue& queue, Handoff pipes, Site site);
// The forms for a queue of depth 0, which keep no order and act on the tensor they are given.
TOPROPE_API void dequeue_in_place(Queue& queue, Ref tensor, Site site);
TOPROPE_API void free_tensor(Queue& queue, Ref tensor, Site site);
TOPROPE_API void drain_queue(Queue& queue, Site site);
TOPROPE_API bool has_idle_buffer(const Queue& queue, Site site);
TOPROPE_API int32_t& user_tag(Ref tensor, Site site);

}  // namespace toprope::abi
