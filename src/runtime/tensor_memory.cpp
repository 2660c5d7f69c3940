// What PyTorch's caching allocator lets a program rely on. A tensor's memory belongs to the stream that was current
// when it was made. After the tensor is dropped, only a later tensor of that stream can get it, so until then that
// stream may go on using it, and no other stream may.
//
// Nothing is really used twice: each tensor is a fresh allocation with exact bounds, and a dropped one is freed when
// the real allocator could have handed it out.
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "check/checker.h"
#include "check/races/dropped_tensor.h"
#include "machine/gate/events.h"
#include "runtime/caller.h"
#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/memory.h"
#include "runtime/task_queue.h"
#include "toprope/abi/framework.h"

namespace toprope::runtime {
namespace {

// PyTorch rounds sizes to this, and keeps small blocks apart from large ones.
constexpr size_t kGranuleBytes = 512;
constexpr size_t kLargestSmallBytes = size_t{1} << 20U;
// Beyond these the oldest go, to spare the host's memory.
constexpr size_t kMostCachedBlocks = 64;
constexpr size_t kMostCachedBytes = size_t{256} << 20U;

// Freed with its last holder: the tensor or the cache, tasks in flight, and the capture that it was made in.
struct Block {
    Block(machine::AllocationPtr memory, std::shared_ptr<Stream> owner)
        : allocation(std::move(memory)), stream(std::move(owner)) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { machine::release(allocation, dropped_by); }

    const machine::AllocationPtr allocation;
    const std::shared_ptr<Stream> stream;  // null for pinned memory
    const void* dropped_by = nullptr;
    std::vector<std::shared_ptr<Stream>> sharers;  // by record_stream
    bool is_of_graph = false;
};
using BlockPtr = std::shared_ptr<Block>;

size_t granules_in(size_t bytes) { return (bytes + kGranuleBytes - 1) / kGranuleBytes; }

class Blocks {
public:
    void add(const BlockPtr& block) {
        const std::scoped_lock lock(mutex_);
        live_.emplace(block->allocation->data, block);
    }

    void share(const void* address, const std::shared_ptr<Stream>& stream) {
        const std::scoped_lock lock(mutex_);
        const auto found = live_.find(address);
        if (found == live_.end() || found->second->stream == stream) return;
        std::vector<std::shared_ptr<Stream>>& sharers = found->second->sharers;
        if (std::ranges::count(sharers, stream) == 0) sharers.push_back(stream);
    }

    BlockPtr drop(const void* address, const void* caller) {
        const std::scoped_lock lock(mutex_);
        BlockPtr block = std::move(live_.extract(address).mapped());
        block->dropped_by = caller;
        cached_bytes_ += block->allocation->bytes;
        return cached_.emplace_back(std::move(block));
    }

    // The dropped blocks that a new tensor puts an end to.
    std::deque<BlockPtr> displaced_by(size_t bytes, const Stream* stream) {
        const std::scoped_lock lock(mutex_);
        std::deque<BlockPtr> displaced;
        const auto take = [&](const std::deque<BlockPtr>::iterator& block) {
            cached_bytes_ -= (*block)->allocation->bytes;
            displaced.push_back(std::move(*block));
            cached_.erase(block);
        };
        while (cached_.size() > kMostCachedBlocks) take(cached_.begin());
        const auto fitting = std::ranges::find_if(cached_, [&](const BlockPtr& block) {
            return block->stream.get() == stream && granules_in(block->allocation->bytes) == granules_in(bytes);
        });
        if (fitting != cached_.end()) take(fitting);
        while (bytes > kLargestSmallBytes && cached_bytes_ > kMostCachedBytes) take(cached_.begin());
        return displaced;
    }

    std::deque<BlockPtr> take_cached() {
        const std::scoped_lock lock(mutex_);
        cached_bytes_ = 0;
        return std::exchange(cached_, {});
    }

private:
    std::mutex mutex_;
    std::unordered_map<const void*, BlockPtr> live_;
    std::deque<BlockPtr> cached_;  // oldest first
    size_t cached_bytes_ = 0;
};

Blocks& blocks() {
    static auto* const instance = new Blocks;
    return *instance;
}

bool is_idle(Stream& stream) { return stream.has_finished(stream.last_ticket()); }

void hold_for_work_so_far(const BlockPtr& block, Stream& stream) {
    if (!is_idle(stream)) stream.submit([block](uint64_t /*ticket*/) {});
}

// Pinned memory needs no holding: a copy keeps it mapped.
void free_after_use(const std::deque<BlockPtr>& displaced) {
    for (const BlockPtr& block : displaced) {
        after_queued_tasks([block] {
            if (block->stream) hold_for_work_so_far(block, *block->stream);
            for (const std::shared_ptr<Stream>& sharer : block->sharers) hold_for_work_so_far(block, *sharer);
        });
    }
}

// To the checker this is a store by the block's stream, which is what the next tensor may bring.
void tell_of_drop(const BlockPtr& block) {
    Stream& stream = *block->stream;
    const bool was_idle = is_idle(stream);
    const uint64_t submitted = stream.submit([block](uint64_t ticket) {
        const machine::HostOperation drop{check::kDroppingTensor, block->dropped_by, block->stream->handle, ticket};
        machine::observers().tell(machine::Freeing{drop, *block->allocation});
    });
    if (was_idle) stream.wait(submitted);  // a stream that had no work must not look busy
}

machine::AllocationPtr allocate_or_make_room(size_t bytes, machine::MemoryKind kind, const void* caller) {
    try {
        return allocate(bytes, kind, caller);
    } catch (const Refusal&) {
        topropeEmptyTensorCache();
        return allocate(bytes, kind, caller);
    }
}

// A tensor is nearly always written whole, and one call costs far less than a fault for each page. Large ones have huge
// pages. Where the system cannot, the faults remain.
void bring_in_pages(const machine::Allocation& allocation) {
    if (allocation.bytes <= 2 * kLargestSmallBytes) madvise(allocation.data, allocation.bytes, MADV_POPULATE_WRITE);
}

}  // namespace
}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

aclError topropeAllocateTensor(void** address, size_t bytes, aclrtStream stream) {
    return acl_call("the allocator", [&, caller = TOPROPE_CALLER] {
        const std::shared_ptr<Stream> owner = stream != nullptr ? streams().get(stream) : nullptr;
        free_after_use(blocks().displaced_by(bytes, owner.get()));
        const auto kind = owner ? machine::MemoryKind::Device : machine::MemoryKind::Pinned;
        const auto block = std::make_shared<Block>(allocate_or_make_room(bytes, kind, caller), owner);
        // A graph has a pool of its own, which lasts as long as it does.
        block->is_of_graph = owner && owner->is_captured;
        if (block->is_of_graph) release_after_use(*owner, [block] {});
        bring_in_pages(*block->allocation);
        blocks().add(block);
        *address = block->allocation->data;
    });
}

void topropeDropTensor(void* address) {
    const BlockPtr block = blocks().drop(address, TOPROPE_CALLER);
    const bool has_one_stream = block->stream && block->sharers.empty() && !block->is_of_graph;
    if (check::Checker::is_on() && has_one_stream) after_queued_tasks([block] { tell_of_drop(block); });
}

void topropeShareTensor(void* address, aclrtStream stream) {
    if (const std::shared_ptr<Stream> found = streams().find(stream)) blocks().share(address, found);
}

void topropeEmptyTensorCache() {
    topropeRunQueuedTasks();
    free_after_use(blocks().take_cached());
    settle_streams();
}
