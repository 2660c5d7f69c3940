// Races between the cores of one launch, found after it has ended.
#pragma once

#include <vector>

#include "check/findings.h"
#include "check/races/access_log.h"
#include "check/races/core_order.h"
#include "machine/memory/global_memory.h"

namespace toprope::check {

inline constexpr uint64_t kCacheLineBytes = 64;

struct CoreRun {
    machine::Allocation* allocation;
    Run run;
    CoreId core;
    uint32_t phase;  // how many SyncAll calls the core had passed
    Pipe pipe;
    bool writes;
    bool is_unflushed = false;  // a scalar store of an earlier phase that is still in the core's cache
};

struct LaunchAccesses {
    uint32_t launch = 0;
    abi::KernelShape shape{};
    uint32_t synchronised_cores = 0;  // SyncAll orders the blocks below this
    std::vector<CoreRun> runs;
    std::vector<Poll> polls;
    std::vector<CoreHandover> handovers;
};

// Sorts the runs.
void find_core_races(LaunchAccesses& accesses, Findings& findings);

}  // namespace toprope::check
