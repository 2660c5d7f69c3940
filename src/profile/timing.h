// The parameters of the timing model. They describe a chip, never a kernel. docs/profile.md gives their sources.
#pragma once

#include <cstdint>

#include "base/chip.h"

namespace toprope::profile {

// Times are in cycles of a core.
struct Timing {
    const char* accuracy;  // every output of a prediction says this

    double launch_us;
    double launch_us_per_core;

    double call_cycles;           // the scalar unit issuing an instruction or a flag
    double queue_call_cycles;     // AllocTensor, EnQue, DeQue or FreeTensor
    double element_cycles;        // GetValue or SetValue
    double matmul_step_cycles;    // the Matmul object's bookkeeping for one Mmad
    double vector_start_cycles;   // for each instruction
    double repeat_cycles;         // for 256 bytes of a full-rate operation
    double slow_lanes_per_cycle;  // Exp, Ln, Sqrt and Div
    double cube_start_cycles;
    double l0a_bytes_per_cycle;
    double l0b_bytes_per_cycle;
    double other_bytes_per_cycle;  // the remaining paths on chip

    uint32_t bank_groups;
    uint32_t reads_per_group;
    uint32_t bank_bytes;  // of addresses, over which one bank of each group reaches; 0 if reads never meet writes

    double copy_start_cycles;  // the least that a copy occupies its pipe
    double memory_latency_cycles;
    double l2_latency_cycles;
    double memory_bytes_per_cycle;  // what one core can draw from each
    double l2_bytes_per_cycle;
    double memory_burst_cycles;  // the least for one row of a copy
    double l2_burst_cycles;
    double rival_cycles;  // added to each row, for each other core that reads the same rows at the time
    uint32_t line_bytes;

    double memory_bytes_per_us;  // for the whole chip
    double l2_bytes_per_us;
    double write_back_cost;  // of a byte, against one that is read
    double l2_usable;        // the share of L2 that data can fill before any is evicted

    double signal_cycles;  // from one core to another
};

Timing timing_of(const Chip& chip);

}  // namespace toprope::profile
