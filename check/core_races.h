// Races between the cores of one launch, found after it has ended.
#pragma once

#include <vector>

#include "check/access_log.h"
#include "check/findings.h"
#include "machine/global_memory.h"

namespace toprope::check {

inline constexpr uint64_t kCacheLineBytes = 64;

struct CoreRun {
    machine::Allocation* allocation;
    Run run;
    uint32_t block;
    uint32_t phase;  // how many SyncAll calls the core had passed
    Pipe pipe;
    bool writes;
    bool is_unflushed = false;  // a scalar store of an earlier phase that is still in the core's cache
};

// A place that a core reads in a loop, waiting for another to write it.
struct Poll {
    machine::Allocation* allocation;
    Interval bytes;
    uint32_t block;
    Tick first_tick;
};

struct LaunchAccesses {
    uint32_t launch = 0;
    uint32_t synchronised_cores = 0;  // SyncAll orders the blocks below this
    std::vector<CoreRun> runs;
    std::vector<Poll> polls;
};

// Sorts the runs.
void find_core_races(LaunchAccesses& accesses, Findings& findings);

}  // namespace toprope::check
