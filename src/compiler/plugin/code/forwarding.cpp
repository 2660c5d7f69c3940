#include "compiler/plugin/code/forwarding.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace toprope::compiler::plugin {

void forward_if(llvm::Value& condition, llvm::Instruction& place, llvm::Function& target) {
    llvm::Function& function = *place.getFunction();
    llvm::LLVMContext& context = function.getContext();
    llvm::Instruction* const end = llvm::SplitBlockAndInsertIfThen(&condition, &place, true);
    llvm::IRBuilder<> builder(end);
    if (llvm::DISubprogram* scope = function.getSubprogram())
        builder.SetCurrentDebugLocation(llvm::DILocation::get(context, scope->getLine(), 0, scope));
    const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(function.args()));
    llvm::CallInst* const call = builder.CreateCall(&target, arguments);
    call->setCallingConv(function.getCallingConv());
    call->setAttributes(function.getAttributes().removeFnAttributes(context));
    // The target then sees the caller's return address. LLVM miscompiles this for an argument that is copied.
    if (!function.getAttributes().hasAttrSomewhere(llvm::Attribute::ByVal))
        call->setTailCallKind(llvm::CallInst::TCK_MustTail);
    if (call->getType()->isVoidTy())
        builder.CreateRetVoid();
    else
        builder.CreateRet(call);
    end->eraseFromParent();
}

void replace_by_jump(llvm::Function& function, llvm::Function& choose) {
    llvm::LLVMContext& context = function.getContext();
    auto* const any = llvm::FunctionType::get(llvm::Type::getVoidTy(context), true);
    llvm::Function* const jump = llvm::Function::Create(any, function.getLinkage(), "", function.getParent());
    jump->takeName(&function);
    jump->setVisibility(function.getVisibility());
    jump->addFnAttr("thunk");
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", jump));
    builder.CreateCall(any, builder.CreateCall(&choose))->setTailCallKind(llvm::CallInst::TCK_MustTail);
    builder.CreateRetVoid();
    function.setComdat(nullptr);
    function.setLinkage(llvm::Function::InternalLinkage);
}

std::vector<llvm::CallInst*> calls_of(llvm::Module& module, llvm::StringRef placeholder) {
    std::vector<llvm::CallInst*> calls;
    if (llvm::Function* function = module.getFunction(placeholder)) {
        for (llvm::User* user : function->users()) calls.push_back(llvm::cast<llvm::CallInst>(user));
    }
    return calls;
}

}  // namespace toprope::compiler::plugin
