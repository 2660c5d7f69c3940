// What the machine tells its observers: of a core, of a launch, and of the whole process.
#pragma once

#include <memory>
#include <vector>

#include "base/finding.h"
#include "machine/core_id.h"
#include "machine/gate/instruction.h"
#include "machine/gate/observer_list.h"
#include "machine/pipes/handover.h"

namespace toprope::machine {

struct Buffer;
struct Core;
struct LaunchSpec;

// A core's events all come from one thread, before the machine acts. They come in program order, whatever the seed,
// except that what lies behind a wait comes no earlier than the set that it waits for.

// These two enclose the moment at which an instruction's bytes really reach global memory.
struct Storing {
    const Instruction& instruction;
};
struct Stored {};

// A release towards other cores. A core's signals are numbered in the order of these.
struct SignalSent {
    abi::Pipe pipe;
    Site site;
};
// The acquire, by `pipe`.
struct SignalsReceived {
    std::span<const Signal> signals;
    abi::Pipe pipe;
    Site site;
};
// SyncAll in a kernel with one kind of core, which is both. `cores` take part, from block 0 up.
struct AllCoresMet {
    uint32_t cores;
};

// On-chip bytes were handed out.
struct Claimed {
    uint32_t begin;
    uint32_t end;
    Site site;
};
struct TensorAllocated {
    const Buffer& buffer;
};
struct LoopBegan {};

// What a core keeps from one kernel to the next, until InitSocState or a TPipe resets it.
enum class Mode : uint8_t {
    Atomic,
    Counting,
    Mask,
    DequantScale,
    Saturation,
    LoadPadding,
    LoadBoundary,
    CopyLoops,
    All
};
struct ModeSet {
    Mode mode;
    Site site;
};

// A mistake that the chip would not stop at. Those with the same kind and sites are one.
struct Misuse {
    Kind kind;
    Site site;
    FunctionRef<Finding()> describe;
    Site earlier{};
    Severity severity = Severity::Error;
};

struct BlockEnded {
    bool is_complete;  // false after a fault
};

// SIMT threads, each known by its rank: x + width * (y + height * z).
struct ThreadsBegan {
    uint32_t count;
};
struct ThreadsEnded {};
struct LanesMet {
    uint32_t warp;
    uint32_t lanes;
    bool is_everyone;  // the warp's other lanes have returned
};
struct WarpsMet {
    uint32_t first;
    uint32_t end;
};
// These three are the running thread's.
struct ThreadFenced {
    bool is_global;
};
struct ThreadAccess {
    char* address;
    uint32_t bytes;
    work::Element how;
    const char* name = nullptr;
    Site site{};
};
struct ThreadAtomic {
    char* address;
    uint32_t bytes;
    bool is_exchange;
    const char* name;
    Site site;
};

using CoreObservers = ObserverList<Instruction, Release, Acquire, TensorAllocated, Storing, Stored, LoopBegan, Claimed,
                                   SignalSent, SignalsReceived, AllCoresMet, Misuse, BlockEnded, ThreadsBegan,
                                   ThreadsEnded, LanesMet, WarpsMet, ThreadFenced, ThreadAccess, ThreadAtomic, ModeSet>;

// From any thread, before the kernel has said what kind the core is. What joins `core.observers` leaves at BlockEnded.
struct BlockBegan {
    Core& core;
};
// A mistake of the launch as a whole that the chip would not stop at.
struct LaunchMisuse {
    const Finding& finding;
};
struct LaunchEnded {
    abi::KernelShape shape;
    uint32_t faulted_block;  // those above it ran after the fault, and may not have run with other threads
};

class LaunchObservers : public ObserverList<BlockBegan, LaunchMisuse, LaunchEnded> {
public:
    template <class Observer>
    void adopt(std::shared_ptr<Observer> observer) {
        add(*observer);
        owned_.push_back(std::move(observer));
    }

private:
    std::vector<std::shared_ptr<void>> owned_;
};

struct LaunchBegan {
    const LaunchSpec& launch;
    LaunchObservers& observers;
};

// A task on a stream, or a call that the host makes directly.
struct HostOperation {
    const char* name;
    const void* caller;  // return address
    const void* stream;  // null for a direct call
    uint64_t ticket;     // its place on the stream, from 1
};
// `allocation` is null for ordinary host memory.
struct HostBytes {
    Allocation* allocation;
    const char* data;
};

struct Allocated {
    Allocation& allocation;
};
struct Freeing {
    const HostOperation& operation;
    Allocation& allocation;
};
struct HostCopy {
    HostOperation operation;
    HostBytes dst;
    HostBytes src;  // a fill has no data here
    size_t bytes;
};
// An asynchronous copy that uses pinned memory was put on a stream.
struct PinnedInFlight {
    const HostOperation& operation;
    const char* data;
    size_t bytes;
    bool is_written;
};
// The host's own code, in an instrumented build, uses a pointer that may be to the runtime's memory.
struct HostAccess {
    const char* address;
    size_t bytes;
    bool writes;
    const void* return_address;
};
// These three come from the host, in the order of its calls.
struct Submitted {
    const void* stream;
    uint64_t ticket;
};
struct StreamWaits {
    const void* stream;
    const void* other;
    uint64_t other_ticket;
};
struct HostSynchronised {
    const void* stream;
    uint64_t ticket;
};

using ProcessObservers = ObserverList<LaunchBegan, Allocated, Freeing, HostCopy, PinnedInFlight, HostAccess, Submitted,
                                      StreamWaits, HostSynchronised>;

// Change the list only while no launch runs.
inline ProcessObservers& observers() {
    static constinit ProcessObservers list{};
    return list;
}

}  // namespace toprope::machine
