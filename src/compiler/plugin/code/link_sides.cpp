// The passes' objects are linked into one. Their inline functions differ, so none may stand in for another's.
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/plugin/code/forwarding.h"
#include "compiler/plugin/code/linkage.h"

namespace toprope::compiler::plugin {
namespace {

using llvm::GlobalValue;

// Weak, since a source that is linked twice gives the same names.
void share_between_passes(GlobalValue& value, GlobalValue::LinkageTypes linkage = GlobalValue::WeakAnyLinkage) {
    value.setLinkage(linkage);
    value.setVisibility(GlobalValue::HiddenVisibility);
}

void make_private(GlobalValue& value) {
    value.setLinkage(GlobalValue::InternalLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
}

// The host pass has made the source's objects already. Only the list of kernels for Python starts here.
void drop_start_up_code(llvm::Module& module) {
    for (const char* name : {"llvm.used", "llvm.compiler.used", "llvm.global_dtors"}) {
        if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
    }
    llvm::GlobalVariable* const list = module.getNamedGlobal("llvm.global_ctors");
    if (list == nullptr) return;
    llvm::SmallVector<llvm::Constant*> kept;
    for (const llvm::Use& operand : list->getInitializer()->operands()) {
        auto* entry = llvm::cast<llvm::Constant>(operand.get());
        if (entry->getOperand(1)->getName().contains("toprope_list_kernel")) kept.push_back(entry);
    }
    auto* type = llvm::ArrayType::get(list->getValueType()->getArrayElementType(), kept.size());
    list->eraseFromParent();
    auto* shorter = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("llvm.global_ctors", type));
    shorter->setLinkage(GlobalValue::AppendingLinkage);
    shorter->setInitializer(llvm::ConstantArray::get(type, kept));
}

// clang gives each variable a function of its own, and of those that name a constant, the first one makes it.
void keep_initialisers(llvm::Module& module, std::set<std::string> constants) {
    constexpr int kLast = 65535;
    for (llvm::Function& function : module) {
        if (constants.empty() || !function.getName().starts_with("__cxx_global_var_init")) continue;
        size_t made = 0;
        for (const llvm::Instruction& instruction : llvm::instructions(function)) {
            for (const llvm::Value* operand : instruction.operand_values())
                made += constants.erase(operand->stripInBoundsOffsets()->getName().str());
        }
        if (made == 0) continue;
        function.setComdat(nullptr);
        llvm::appendToGlobalCtors(module, &function, kLast);
    }
}

void keep_only_device_code(llvm::Module& module, const Linkage& linkage, Side side) {
    drop_start_up_code(module);
    keep_initialisers(module, linkage.made_constants);
    for (GlobalValue& value : module.global_values()) {
        const std::string name = value.getName().str();
        if (name.starts_with("llvm.") || value.hasLocalLinkage()) continue;
        const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
        if (linkage.device_symbols.contains(name) && (side == Side::Device || value.isDeclaration())) {
            // A host function may have the same signature.
            value.setName(name + ".device");
            if (auto* function = llvm::dyn_cast<llvm::Function>(&value)) function->setComdat(nullptr);
        } else if (side != Side::Device && variable != nullptr && variable->isDeclaration() && variable->isConstant()) {
            // A table may be defined for the vector cores alone, whose pass still demands it.
            value.setLinkage(GlobalValue::ExternalWeakLinkage);
        } else if (value.isDeclarationForLinker() || name.starts_with("aclrtlaunch_") ||
                   name.starts_with("toprope_entry_")) {
            continue;
        } else if (variable != nullptr && !variable->isConstant()) {
            value.setLinkage(GlobalValue::LinkOnceAnyLinkage);
        } else {
            make_private(value);
        }
    }
}

// gdb cannot parse a symbol that has an address space in it, and would then not find the function by its name.
void name_plainly_for_debuggers(llvm::Function& function) {
    llvm::DISubprogram* const described = function.getSubprogram();
    const llvm::StringRef symbol = function.getName();
    if (described == nullptr || !(symbol.contains("SYglobal") || symbol.contains("SYlocal") || symbol.contains("U3AS")))
        return;
    described->replaceLinkageName(nullptr);
    if (llvm::DISubprogram* member = described->getDeclaration()) member->replaceLinkageName(nullptr);
}

class KernelLinker {
public:
    KernelLinker(llvm::Function& kernel, const KernelLink& link, const Settings& settings)
        : module_(*kernel.getParent()),
          kernel_(kernel),
          link_(link),
          side_(settings.side),
          symbol_(std::string(kKernelSymbolLead) + link.signature + " of " + settings.unit) {}

    void link(llvm::ArrayRef<llvm::CallInst*> hand_overs, llvm::ArrayRef<llvm::CallInst*> questions) {
        for (llvm::CallInst* question : questions) {
            if (question->getFunction() != &kernel_) continue;
            const bool is_for_twin = llvm::cast<llvm::ConstantInt>(question->getArgOperand(0))->isOne();
            question->replaceAllUsesWith(is_for_twin ? twins_use() : own_use());
        }
        for (llvm::CallInst* hand_over : hand_overs) {
            if (hand_over->getFunction() == &kernel_) forward_if(*hand_over->getArgOperand(0), *hand_over, next());
        }
        if (side_ == Side::Host) {
            // It stays for other sources. A debugger should stop in the kernel, and not here.
            kernel_.replaceAllUsesWith(&next());
            llvm::stripDebugInfo(kernel_);
            if (llvm::Function* choose = module_.getFunction(std::string(kStubTargetLead) + kernel_.getName().str())) {
                make_private(*choose);
                replace_by_jump(kernel_, *choose);
            }
        } else if (side_ != Side::Both) {
            share_between_passes(*llvm::GlobalAlias::create(symbol_ + (side_ == Side::Cube ? ".cube" : ""), &kernel_));
        }
        if (side_ == Side::Cube) share_between_passes(*own_use());
    }

private:
    llvm::GlobalVariable* use_named(const std::string& name, llvm::Type* type) {
        auto* use = llvm::cast<llvm::GlobalVariable>(module_.getOrInsertGlobal(name, type));
        use->setConstant(true);
        use->setAlignment(llvm::Align(alignof(uint64_t)));
        return use;
    }

    llvm::GlobalVariable* own_use() {
        llvm::Constant* bytes = llvm::ConstantDataArray::getString(module_.getContext(), link_.use, false);
        llvm::GlobalVariable* use = use_named(symbol_ + (side_ == Side::Cube ? ".cube.use" : ".use"), bytes->getType());
        use->setInitializer(bytes);
        use->setLinkage(GlobalValue::PrivateLinkage);
        return use;
    }

    llvm::GlobalVariable* twins_use() {
        llvm::GlobalVariable* use = use_named(symbol_ + ".cube.use", llvm::Type::getInt8Ty(module_.getContext()));
        share_between_passes(*use, GlobalValue::ExternalWeakLinkage);
        return use;
    }

    // The host hands over to the device, and the vector cores' code to the cube cores', which may lack the kernel.
    llvm::Function& next() {
        const bool is_host = side_ == Side::Host;
        auto& next = *llvm::cast<llvm::Function>(
            module_.getOrInsertFunction(symbol_ + (is_host ? "" : ".cube"), kernel_.getFunctionType()).getCallee());
        next.setAttributes(kernel_.getAttributes().removeFnAttributes(module_.getContext()));
        share_between_passes(next, is_host ? GlobalValue::ExternalLinkage : GlobalValue::ExternalWeakLinkage);
        return next;
    }

    llvm::Module& module_;
    llvm::Function& kernel_;
    const KernelLink& link_;
    Side side_;
    std::string symbol_;
};

}  // namespace

void link_sides(llvm::Module& module, const Linkage& linkage, const Settings& settings) {
    if (settings.side == Side::Device || settings.side == Side::Cube)
        keep_only_device_code(module, linkage, settings.side);
    const std::vector<llvm::CallInst*> hand_overs = calls_of(module, "toprope_hand_over");
    const std::vector<llvm::CallInst*> questions = calls_of(module, "toprope_kernel_use");
    for (llvm::Function& function : module) {
        name_plainly_for_debuggers(function);
        llvm::StringRef section = function.getSection();
        size_t number = 0;
        if (!section.consume_front(kKernelSection) || section.getAsInteger(10, number)) continue;
        function.setSection("");
        if (!function.isDeclaration())
            KernelLinker(function, linkage.kernels[number], settings).link(hand_overs, questions);
    }
    for (llvm::CallInst* placeholder : llvm::concat<llvm::CallInst* const>(hand_overs, questions)) {
        if (placeholder->use_empty()) placeholder->eraseFromParent();
    }
}

}  // namespace toprope::compiler::plugin
