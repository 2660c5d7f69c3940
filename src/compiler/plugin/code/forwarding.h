// Lets a function pass its whole call on to another of the same type.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

namespace toprope::compiler::plugin {

// Before `place`: if the condition holds, returns what `target` gives for the function's own arguments.
void forward_if(llvm::Value& condition, llvm::Instruction& place, llvm::Function& target);

// Replaces the function by one that jumps to the address that `choose` returns, with whatever arguments it was given.
void replace_by_jump(llvm::Function& function, llvm::Function& choose);

// The calls of a function of toprope/language/placeholders.h.
std::vector<llvm::CallInst*> calls_of(llvm::Module& module, llvm::StringRef placeholder);

}  // namespace toprope::compiler::plugin
