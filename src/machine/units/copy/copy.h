// What the copies of both kinds of core share.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// One side of a copy: `bursts` runs of `bytes`, `pitch` apart.
struct CopySide {
    const abi::Ref* ref;
    uint64_t bytes;
    uint64_t pitch;

    char* burst(uint32_t index) const { return ref->data + index * pitch; }
    uint64_t span_bytes(uint32_t bursts) const { return (bursts - 1) * pitch + bytes; }
};

struct CopyStep {
    const abi::CopyInstruction& instruction;
    abi::Pipe pipe;
    uint32_t bursts;
    CopySide src;
    CopySide dst;  // padding included
    uint32_t left_pad_bytes = 0;
    bool pads_with_value = false;
    abi::Combine atomic = abi::Combine::None;
    Allocation* allocation = nullptr;  // null for a copy within UB, or from a constant
};

// Checks a copy's parameters and works out its bursts.
void plan_copy(Core& core, CopyStep& step);

// A copy between global memory and `space`.
void run_copy(Core& core, const abi::CopyInstruction& instruction, abi::Pipe pipe, abi::Space space);

// A copy whose on-chip destination or source is one of the cube core's memories.
void run_cube_copy(Core& core, const abi::CopyInstruction& instruction);

inline bool stores_atomically(Core& core) { return core.registers[abi::Register::AtomicCombine] != 0; }

// Gives bytes of global memory their `values`, combining as the core's atomic mode says.
void store_values(Core& core, const TouchedBytes& stored);

}  // namespace toprope::machine
