// The events that the machine announces. Observers read them and never alter a result.
#pragma once

#include <memory>

#include "base/finding.h"
#include "machine/core_id.h"
#include "machine/footprint.h"
#include "machine/operation.h"
#include "toprope/abi/buffers.h"
#include "toprope/abi/instruction.h"

namespace toprope::machine {

struct Core;
struct Buffer;
struct LaunchSpec;
namespace simt {
class ThreadObserver;
}

enum class QueueEvent : uint8_t { Alloc, Enqueue, Dequeue, Free, Drain };

// Follows one block. Its calls all come from one thread, in program order, before the machine acts.
class CoreObserver {
public:
    virtual ~CoreObserver() = default;

    virtual void vector(const VectorStep& step) = 0;
    // Instead of `vector`, for the common case: each operand is `bytes` in a row, and is dst or lies apart from it.
    virtual void plain_vector(const abi::VectorInstruction& instruction, uint32_t bytes) = 0;
    virtual void copy(const CopyStep& step) = 0;
    // Instead of `copy`, for one run of `bytes` that lies within its allocation, with no padding and no atomics.
    virtual void plain_copy(const abi::CopyInstruction& instruction, Allocation& allocation, uint32_t bytes) = 0;
    // Any other instruction.
    virtual void operation(const Operation& operation) = 0;
    virtual void scalar(const abi::ScalarAccess& access, Allocation* allocation) = 0;
    // Follows any store to global memory, once the bytes are there.
    virtual void stored() = 0;
    // The vector unit wrote or read the compare register's 16 bytes.
    virtual void compare_mask_moved(const abi::Ref& tensor, bool to_register, Site site) = 0;
    virtual void result_register_read(Site site) = 0;

    virtual void flag_set(abi::Pipe from, abi::Pipe to, uint32_t id, Site site) = 0;
    virtual void flag_awaited(abi::Pipe from, abi::Pipe to, uint32_t id, Site site) = 0;
    virtual void mutex_locked(abi::Pipe pipe, uint32_t id, Site site) = 0;
    virtual void mutex_unlocked(abi::Pipe pipe, uint32_t id) = 0;
    // Without a site where the user did not ask for it.
    virtual void barrier(abi::Pipe pipe, Site site) = 0;
    virtual void queue(QueueEvent event, uint16_t slot, abi::Handoff pipes) = 0;
    // On-chip bytes were handed out, at `site`.
    virtual void claimed(uint32_t begin, uint32_t end, Site site) = 0;

    // The core's signals are numbered in the order of these calls. See src/machine/grid/cross_core_signals.h.
    virtual void signal_sent(abi::Pipe pipe, Site site) = 0;
    virtual void signals_received(std::span<const Signal> signals, abi::Pipe pipe, Site site) = 0;
    // In a kernel with one kind of core. `cores` is how many take part, from block 0 up.
    virtual void sync_all(uint32_t cores) = 0;
    virtual void scalar_cache_flushed(const void* address) = 0;
    virtual void loop_began() = 0;
    // For an observer that follows SIMT threads one by one. Every observer gets an operation on V when they have ended.
    virtual simt::ThreadObserver* threads() { return nullptr; }

    // A mistake that the chip would not stop at.
    virtual void misuse(Finding finding) = 0;

    // The block has ended; `completed` is false after a fault.
    virtual void finished(bool completed) = 0;
};

class LaunchObserver {
public:
    virtual ~LaunchObserver() = default;
    // Called from any thread, before the kernel has said what kind the core is. The result lives until its `finished`.
    virtual CoreObserver* core_started(Core& core) = 0;
    // A mistake of the launch as a whole that the chip would not stop at.
    virtual void misuse(Finding finding) = 0;
    // Blocks above `last_block` ran after a fault, and may not have run with other threads.
    virtual void finished(abi::KernelShape shape, uint32_t last_block) = 0;
};

// A task on a stream, or a call that the host makes directly.
struct HostOperation {
    const char* name;
    const void* caller;  // return address
    const void* stream;  // null for a direct call
    uint64_t ticket;     // its place on the stream, from 1
};

class Observer {
public:
    virtual ~Observer() = default;

    virtual std::unique_ptr<LaunchObserver> launch_started(const LaunchSpec& launch) = 0;
    virtual void allocated(Allocation& allocation) = 0;
    virtual void freeing(const HostOperation& operation, Allocation& allocation) = 0;

    // One side of a host copy. `allocation` is null for ordinary host memory.
    struct Region {
        Allocation* allocation;
        const char* data;
    };
    // A fill has no source data.
    virtual void host_copy(const HostOperation& operation, Region dst, Region src, size_t bytes) = 0;
    // An asynchronous copy that uses pinned memory was put on a stream.
    virtual void pinned_in_flight(const HostOperation& operation, const char* data, size_t bytes, bool written) = 0;

    // These three come from the host, in the order of its calls.
    virtual void submitted(const void* stream, uint64_t ticket) = 0;
    virtual void stream_waits(const void* stream, const void* other, uint64_t other_ticket) = 0;
    virtual void host_synchronised(const void* stream, uint64_t ticket) = 0;
};

// Null in a plain run.
Observer* observer();
// Before the first launch or allocation.
void set_observer(Observer* watcher);

}  // namespace toprope::machine
