#include "compiler/plugin/code/cells.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace toprope::compiler::plugin {
namespace {

// clang gives each parameter a variable. Null if anything but the argument is ever put there.
const llvm::Value* constant_variable_of(const llvm::Argument& argument) {
    const auto* const store = argument.hasOneUse() ? llvm::dyn_cast<llvm::StoreInst>(argument.user_back()) : nullptr;
    if (store == nullptr || !llvm::isa<llvm::AllocaInst>(store->getPointerOperand())) return nullptr;
    const auto only_reads = [&](const llvm::User* user) { return user == store || llvm::isa<llvm::LoadInst>(user); };
    return llvm::all_of(store->getPointerOperand()->users(), only_reads) ? store->getPointerOperand() : nullptr;
}

}  // namespace

llvm::StringRef class_name(const llvm::StructType& type) {
    const llvm::StringRef qualified = type.hasName() ? type.getName().split('.').second : "";
    return (qualified.contains("::") ? qualified.rsplit("::").second : qualified).split('.').first;
}

Cells::Cells(llvm::ArrayRef<llvm::Function*> functions) {
    for (const llvm::Function* function : functions) {
        for (const llvm::Argument& argument : function->args()) {
            const llvm::Value* const variable = constant_variable_of(argument);
            if (variable == nullptr || !argument.getType()->isPointerTy()) continue;
            parameters_[variable] = &argument;
            followed_.insert(&argument);
        }
    }
    std::vector<std::pair<llvm::Instruction*, Key>> accesses;
    for (llvm::Function* function : functions) {
        for (llvm::Instruction& instruction : llvm::instructions(*function)) {
            for (const llvm::Use& operand : instruction.operands()) {
                const std::optional<Key> key = operand->getType()->isPointerTy() ? key_of(*operand) : std::nullopt;
                if (!key) continue;
                same_.insert(*key);
                if (operand == llvm::getLoadStorePointerOperand(&instruction))
                    accesses.emplace_back(&instruction, *key);
                else
                    note_use(operand, *key);
            }
        }
    }
    for (const auto& [access, key] : accesses) {
        Cell& cell = cells_[same_.getLeaderValue(key)];
        by_access_[access] = &cell;
        const bool is_alone = std::next(same_.findLeader(key)) == same_.member_end();
        cell.is_local = is_alone && llvm::isa<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(access));
        if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(access))
            cell.loads.push_back(load);
        else
            cell.stores.push_back(llvm::cast<llvm::StoreInst>(access));
    }
    for (const Key& key : exposed_) cells_[same_.getLeaderValue(key)].is_exposed = true;
}

const Cell* Cells::member(llvm::StringRef class_name, uint64_t offset) const {
    const auto name = class_names_.find(class_name);
    if (name == class_names_.end()) return nullptr;
    const auto leader = same_.findLeader(Key{&*name, offset});
    const auto found = leader == same_.member_end() ? cells_.end() : cells_.find(*leader);
    return found == cells_.end() ? nullptr : &found->second;
}

std::optional<Cells::Key> Cells::key_of(const llvm::Value& pointer) {
    if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(pointer)) return Key{&pointer, 0};
    if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&pointer)) {
        const llvm::Argument* const parameter = parameters_.lookup(load->getPointerOperand());
        return parameter != nullptr ? std::optional(Key{parameter, 0}) : std::nullopt;
    }
    const auto* const part = llvm::dyn_cast<llvm::GetElementPtrInst>(&pointer);
    if (part == nullptr || part->getNumIndices() != 2) return std::nullopt;
    auto* const type = llvm::dyn_cast<llvm::StructType>(part->getSourceElementType());
    if (type == nullptr) return key_of(*part->getPointerOperand());
    const auto index = static_cast<unsigned>(llvm::cast<llvm::ConstantInt>(part->getOperand(2))->getZExtValue());
    const uint64_t offset = part->getModule()->getDataLayout().getStructLayout(type)->getElementOffset(index);
    return Key{&*class_names_.insert(class_name(*type)).first, offset};
}

void Cells::note_use(const llvm::Use& pointer, const Key& key) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(pointer.getUser());
    if (call != nullptr && call->isLifetimeStartOrEnd()) return;
    const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && pointer.getOperandNo() < callee->arg_size() &&
        followed_.contains(callee->getArg(pointer.getOperandNo())))
        same_.unionSets(key, {callee->getArg(pointer.getOperandNo()), 0});
    else
        exposed_.push_back(key);
}

}  // namespace toprope::compiler::plugin
