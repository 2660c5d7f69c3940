// The timing model: every pipe of every core is a queue, and they share the memory.
#pragma once

#include <span>

#include "profile/memory_system.h"

namespace toprope::profile {

// The change whose gain a replay is to predict.
struct WhatIf {
    bool second_buffers = false;
    bool no_bank_conflicts = false;
    bool no_drains = false;
    bool aligned_rows = false;
    bool no_rivals = false;
    double fixed_cost = 1;  // scales what each instruction costs whatever its size
};

struct CoreTimes {
    struct Span {
        double start;
        double end;
    };

    double start = 0;
    double end = 0;  // with the part that was not recorded
    std::vector<Span> events;
    std::vector<Lookup> lookups;  // by transfer
};

struct Replay {
    double cycles = 0;
    double memory_busy_cycles = 0;
    double l2_busy_cycles = 0;
    std::vector<CoreTimes> cores;  // as the traces
};

struct Recording {
    const Timing& timing;
    const Chip& chip;
    uint32_t resident_blocks;
    std::span<const Trace> traces;  // in the order of their cores
};

Replay replay(const Recording& recording);
// Takes what L2 holds from `baseline`.
Replay replay(const Recording& recording, const Replay& baseline, const WhatIf& change);

}  // namespace toprope::profile
