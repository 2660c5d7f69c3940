#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/plugin/code/steps.h"
#include "compiler/plugin/code/user_code.h"

namespace toprope::compiler::plugin {
namespace {

// A short helper that only computes would be slowed many times over. It is inlined, so its callers are known anyway.
bool is_worth_announcing(const llvm::CallBase& call) {
    Reach reach;
    reach.add(call);
    const auto has_loop = [](const llvm::Function* function) { return llvm::any_of(*function, loops_back); };
    return reach.calls_library || reach.calls_unknown_code || llvm::any_of(reach.functions, has_loop);
}

}  // namespace

void announce_calls(llvm::ArrayRef<llvm::Function*> hooked) {
    const llvm::SmallPtrSet<const llvm::Function*, 32> users(hooked.begin(), hooked.end());
    llvm::DenseMap<const llvm::Function*, bool> is_announced;
    std::vector<llvm::CallBase*> calls;
    for (llvm::Function* function : hooked) {
        for (llvm::Instruction& instruction : llvm::instructions(*function)) {
            auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
            const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
            if (callee == nullptr || call->isMustTailCall() || !call->getDebugLoc() ||
                call->getDebugLoc().getLine() == 0 ||
                !(users.contains(callee) || callee->getName().ends_with(".device")))
                continue;
            const auto [known, is_new] = is_announced.try_emplace(callee);
            if (is_new) known->second = is_worth_announcing(*call);
            if (known->second) calls.push_back(call);
        }
    }
    llvm::StringMap<llvm::Constant*> files;
    for (llvm::CallBase* call : calls) {
        llvm::IRBuilder<> builder(call);
        const llvm::DILocation& place = *call->getDebugLoc();
        const std::string path = path_of(*place.getScope());
        llvm::Constant*& file = files[path];
        if (file == nullptr) file = builder.CreateGlobalString(path);
        llvm::Value* const outer = call_library(builder, "toprope_enter_call", builder.getInt32Ty(),
                                                {file, builder.getInt32(place.getLine())});
        continue_after(builder, *call);
        call_library(builder, "toprope_leave_call", builder.getVoidTy(), {outer});
    }
}

}  // namespace toprope::compiler::plugin
