// Which arithmetic can carry an overflow to an offset or a length.
#pragma once

#include <optional>

#include "compiler/plugin/code/cells.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::compiler::plugin {

struct Arithmetic {
    abi::IntegerStep step;
    llvm::Value* left;
    llvm::Value* right;  // for a shift, the power of two
};

// Nothing for an operation that picks or mixes bits, as a remainder and a mask do: its result is what was meant.
std::optional<Arithmetic> arithmetic_of(llvm::Instruction& instruction, const Cells& cells);

}  // namespace toprope::compiler::plugin
