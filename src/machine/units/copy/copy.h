// What the copies of both kinds of core share.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// Checks a copy's parameters and works out its bursts.
void plan_copy(Core& core, CopyStep& step);

// A copy between global memory and `space`.
void run_copy(Core& core, const abi::CopyInstruction& instruction, abi::Pipe pipe, abi::Space space);

// A copy whose on-chip destination or source is one of the cube core's memories.
void run_cube_copy(Core& core, const abi::CopyInstruction& instruction);

inline bool stores_atomically(Core& core) { return core.registers[abi::Register::AtomicCombine] != 0; }

// Fills a region of global memory that has been announced, combining as the core's atomic mode says.
void store_region(Core& core, const Region& region, const char* values, uint64_t values_pitch);

}  // namespace toprope::machine
