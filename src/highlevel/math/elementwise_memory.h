// Which elementwise calls need temporaries on the chip, and which may write over a source.
#pragma once

#include "highlevel/call_memory.h"
#include "toprope/abi/math.h"

namespace toprope::library::math {

// A scalar, or an absent operand, adds nothing.
void add_operand(CallMemory& memory, Use use, const char* role, const abi::math::Operand& operand, uint64_t elements);

// These come before the call's instructions.
void use_memory(CallMemory& memory, abi::math::Formula formula, const abi::math::Elementwise& operands);
void use_memory(CallMemory& memory, abi::math::Exact operation, const abi::math::Elementwise& operands);
// And this after them.
void spend_source(const CallMemory& memory, abi::math::Formula formula, const abi::math::Elementwise& operands);

}  // namespace toprope::library::math
