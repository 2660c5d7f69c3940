// A wait may end before its first round does, so only the loop's code says whether it would invalidate the scalar
// cache.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

#include "compiler/plugin/code/steps.h"
#include "compiler/plugin/code/user_code.h"

namespace toprope::compiler::plugin {
namespace {

bool invalidates(const llvm::Loop& loop) {
    Reach reach;
    for (const llvm::BasicBlock* block : loop.blocks()) {
        for (const llvm::Instruction& instruction : *block) {
            if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) reach.add(*call);
        }
    }
    return llvm::any_of(reach.functions, [](const llvm::Function* function) {
        return function->getName().starts_with("_ZN7toprope3abi18flush_scalar_cache");
    });
}

void mark(llvm::CallBase& tick) {
    const llvm::LoopInfo loops{llvm::DominatorTree(*tick.getFunction())};
    // A `for` has its first tick just before it.
    const llvm::BasicBlock* const next = tick.getParent()->getSingleSuccessor();
    const llvm::Loop* const loop =
        loops.getLoopFor(next != nullptr && loops.isLoopHeader(next) ? next : tick.getParent());
    if (loop != nullptr && invalidates(*loop)) tick.setArgOperand(0, llvm::ConstantInt::getTrue(tick.getContext()));
}

}  // namespace

void mark_invalidating_loops(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (!function.getName().starts_with("_ZN7toprope9loop_tick")) continue;
        for (llvm::User* user : function.users()) {
            auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
            if (call != nullptr && has_hooks(*call->getFunction())) mark(*call);
        }
    }
}

}  // namespace toprope::compiler::plugin
