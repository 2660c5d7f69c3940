// Races between the cores of one launch, found after it has ended.
#pragma once

#include <vector>

#include "check/findings.h"
#include "check/races/access_log.h"
#include "check/races/core_order.h"
#include "machine/memory/global_memory.h"

namespace toprope::check {

inline constexpr uint64_t kCacheLineBytes = 64;
inline constexpr const char* kPollRemedy = "call DataCacheCleanAndInvalid on the flag in each round of the loop";
inline constexpr const char* kStaleRemedy = "call DataCacheCleanAndInvalid on the line before this read";

struct CoreRun {
    machine::Allocation* allocation;
    Run run;
    CoreId core;
    uint32_t phase;  // how many SyncAll calls the core had passed
    Pipe pipe;
    bool writes;
    // A scalar store of an earlier phase that is still in the core's cache, or a later read of a line loaded now.
    bool is_cached = false;
};

// A line of the scalar cache, whose stores nobody else sees before `tick`.
struct WriteBack {
    CoreId core;
    const char* line;
    Tick first_store;
    Tick tick;
};

// Whether a small store is a flag shows only once the launch has ended, so each keeps what it would promise.
inline constexpr uint64_t kLargestFlagStore = kCacheLineBytes;
struct Promise {
    CoreId core;
    Pipe pipe;
    Tick from;  // holds for the pipe's stores from this one on
    Clock finished;
};

struct CoreAccesses {
    std::vector<CoreRun> runs;
    std::vector<Poll> polls;
    std::vector<Poll> cached_polls;  // loops that would be polls, if they invalidated the line
    std::vector<CoreHandover> handovers;
    std::vector<WriteBack> write_backs;
    std::vector<Promise> promises;

    // Leaves `other` empty, with its buffers.
    void take(CoreAccesses& other);
};

struct LaunchAccesses : CoreAccesses {
    uint32_t launch = 0;
    abi::KernelShape shape{};
    uint32_t synchronised_cores = 0;  // SyncAll orders the blocks below this
};

// Sorts the accesses.
void find_core_races(LaunchAccesses& accesses, Findings& findings);

}  // namespace toprope::check
