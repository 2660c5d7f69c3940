// The top of UB, where some calls on tensors keep their temporaries.
#pragma once

#include "machine/core.h"
#include "toprope/abi/instruction.h"

namespace toprope::machine {

inline uint32_t reserved_ub_begin(const Core& core) {
    return core.architecture->ub_bytes - core.architecture->ub_reserved_bytes;
}

// Assumed: such a call overwrites all of it, since the reference does not say which part.
bool uses_reserved_ub(const Core& core, const abi::VectorInstruction& instruction);

// For a core whose buffers reach into it. Whether anything of value is lost is for the checker to find.
[[gnu::cold]] void warn_of_reserved_ub(Core& core, const abi::VectorInstruction& instruction);

}  // namespace toprope::machine
