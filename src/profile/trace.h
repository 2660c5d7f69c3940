// What one core did, in the form that the timing model replays.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "machine/core_id.h"
#include "toprope/abi/control.h"

namespace toprope::profile {

using abi::Pipe;

inline constexpr uint32_t kNoEvent = UINT32_MAX;
constexpr size_t index_of(Pipe pipe) { return static_cast<size_t>(pipe); }

struct Event {
    enum class Kind : uint8_t {
        Work,      // `cycles` on its pipe, of which `detail` are bank conflicts
        Transfer,  // to or from global memory; `detail` is its row in `transfers`
        Mark,      // the moment when its pipe has finished all before it
        Wait,      // its pipe waits for the mark at `detail`
        Drain,     // a wait of the scalar unit that a PIPE_ALL of the user's stands for
        Receive,   // its pipe waits for other cores; `detail` is its row in `cross_core_waits`
    };

    Kind kind;
    Pipe pipe;
    uint16_t source;     // its row in `sources`
    float issue_cycles;  // of the scalar unit, since the event before
    float cycles;
    uint32_t detail;
};

struct Transfer {
    uintptr_t address;
    uint64_t pitch;
    uint32_t bytes;
    uint32_t rows;
    uint32_t buffer;  // its row in `buffers`
    bool stores;
    bool bypasses_l2;
};

struct GlobalBuffer {
    uintptr_t address;
    uint64_t bytes;
};

// One call in the user's source. The totals cover the whole run, even where the events stop short.
struct Source {
    const char* name;
    Site site;
    Pipe pipe;
    uint64_t calls = 0;
    uint64_t recorded_calls = 0;
    double cycles = 0;  // with no waiting for memory
    double conflict_cycles = 0;
    uint64_t global_bytes = 0;
    uint64_t misaligned_bytes = 0;
};

// A wait for the only buffer of its kind to be free again. With a second buffer it would wait for `earlier_mark`.
struct BufferWait {
    uint32_t event;
    uint32_t earlier_mark;
    uint16_t route;  // the pair of pipes, for a flag; past those, a queue's buffer
};

struct CrossCoreWait {
    std::vector<machine::Signal> signals;
    uint32_t meeting_cores = 0;  // for a SyncAll, in their place
    uint32_t meeting = 0;
};

struct Claim {
    uint32_t begin;
    uint32_t end;
    Site site;
    std::string name;
};

struct Trace {
    machine::CoreId core;
    abi::CoreKind kind = abi::CoreKind::Vector;
    Site kernel_site;

    std::vector<Event> events;
    std::vector<Transfer> transfers;
    std::vector<GlobalBuffer> buffers;
    std::vector<Source> sources;
    std::vector<BufferWait> buffer_waits;
    std::vector<CrossCoreWait> cross_core_waits;
    std::vector<uint32_t> signal_marks;
    std::vector<uint32_t> meeting_marks;
    std::vector<Claim> claims;  // block 0 only
    std::array<uint32_t, abi::kSpaceCount> peak_bytes{};

    // A long run keeps only its first events, and its time is scaled up by the work that follows.
    double work = 0;
    double recorded_work = 0;
    double vector_operations = 0;
    double cube_cycles = 0;
    bool has_unmodelled_wait = false;
    bool has_simt = false;

    double scale() const { return recorded_work > 0 ? work / recorded_work : 1; }
};

}  // namespace toprope::profile
