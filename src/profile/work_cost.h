// The cycles that a unit takes for an instruction's work, apart from starting it and from waiting for memory.
#pragma once

#include "machine/gate/instruction.h"

namespace toprope::profile {

// Zero where the bytes that are moved decide.
uint64_t cycles_of(const machine::Instruction& instruction);

// A vector function's parts work side by side.
class FunctionCost {
public:
    // Returns whether the work is such a part.
    bool add(const machine::Work& work);
    // Of all since the last call.
    uint64_t take_cycles();

private:
    // In half cycles, since most instructions issue in pairs.
    uint64_t arithmetic_ = 0;
    uint64_t loads_ = 0;
    uint64_t stores_ = 0;
    uint64_t results_ = 0;
};

}  // namespace toprope::profile
