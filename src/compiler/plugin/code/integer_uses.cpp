// A parameter's role is read from its name in our own headers, which the debug information has.
#include "compiler/plugin/code/integer_uses.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include "compiler/plugin/code/user_code.h"

namespace toprope::compiler::plugin {
namespace {

using abi::IntegerRole;

// Values that a call only computes with, such as a scalar or a seed, have none.
std::optional<IntegerRole> role_named(llvm::StringRef name) {
    const std::string lower = name.lower();
    const auto has = [&](std::initializer_list<llvm::StringRef> parts) {
        return llvm::any_of(parts, [&](llvm::StringRef part) { return llvm::StringRef(lower).contains(part); });
    };
    if (has({"stride", "gap", "pitch", "srcdvalue"}) || name.ends_with("Rep") || name.ends_with("Blk"))
        return IntegerRole::Stride;
    if (has({"offset", "index", "address"})) return IntegerRole::Offset;
    if (has({"count", "len", "size", "bytes", "elements", "repeats", "repeattime", "bursts", "blocks", "rows",
             "columns", "matrices", "nvalue", "dvalue"}) ||
        name.ends_with("Num") || llvm::is_contained({"m", "n", "k", "repeat"}, name))
        return IntegerRole::Length;
    return std::nullopt;
}

bool counts_pieces_of(llvm::StringRef count, llvm::StringRef stride) {
    if (count == "blockCount" || count == "bursts") return true;
    if (count == "count") return stride.contains("Gap");
    if (count.starts_with("repeat") && !count.contains_insensitive("stride")) return stride.contains_insensitive("rep");
    if (count == "ndNum" || count == "matrices")
        return stride.contains_insensitive("matrix") || stride.contains("NdStride");
    return count == "nValue" && stride == "srcDValue";
}

const llvm::DIType* unqualified(const llvm::DIType* type) {
    while (type != nullptr &&
           (type->getTag() == llvm::dwarf::DW_TAG_typedef || type->getTag() == llvm::dwarf::DW_TAG_const_type))
        type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
    return type;
}

// The argument is stored in its variable, or in a part of that.
const llvm::DILocalVariable* parameter_of(llvm::Argument& argument) {
    llvm::Value* stored = &argument;
    // aarch64 passes a small class in a whole register.
    if (argument.hasOneUse() && llvm::isa<llvm::TruncInst>(argument.user_back())) stored = argument.user_back();
    auto* const store = stored->hasOneUse() ? llvm::dyn_cast<llvm::StoreInst>(stored->user_back()) : nullptr;
    if (store == nullptr) return nullptr;
    auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
    if (variable == nullptr) return nullptr;
    // The first is how clang describes a variable when it optimises.
    if (const auto records = llvm::at::getDVRAssignmentMarkers(variable); !records.empty())
        return records.front()->getVariable();
    const auto records = llvm::findDVRDeclares(variable);
    return records.empty() ? nullptr : records.front()->getVariable();
}

// The numbers that one call of ours is given, also within the structures that it takes.
class CallNumbers {
public:
    CallNumbers(llvm::CallBase& call, const Cells& cells) : call_(call), cells_(cells) {
        for (llvm::Argument& argument : call.getCalledFunction()->args()) {
            const llvm::DILocalVariable* const parameter = parameter_of(argument);
            const llvm::DIType* const type = parameter != nullptr ? unqualified(parameter->getType()) : nullptr;
            if (type == nullptr) continue;
            llvm::Value* const given = call.getArgOperand(argument.getArgNo());
            if (given->getType()->isIntegerTy() &&
                (llvm::isa<llvm::DIBasicType>(type) || type->getName().starts_with("Narrow<")))
                numbers_.push_back({parameter->getName(), {given}});
            if (type->getTag() == llvm::dwarf::DW_TAG_reference_type)
                add_members(*given, llvm::cast<llvm::DIDerivedType>(type)->getBaseType(), "", 0, 0);
        }
    }

    void add_uses(std::vector<IntegerUse>& uses) const {
        const llvm::StringRef callee = call_.getCalledFunction()->getSubprogram()->getName().split('<').first;
        for (const Named& one : numbers_) {
            const std::optional<IntegerRole> role = role_named(one.name);
            if (!role || (one.number.member_type != nullptr && one.number.member == nullptr)) continue;
            IntegerUse use{&call_, one.number, *role, ("the " + one.name + " of " + callee).str()};
            for (const Named& other : numbers_) {
                if (role == IntegerRole::Stride && counts_pieces_of(other.name, one.name)) use.pieces = other.number;
            }
            uses.push_back(std::move(use));
        }
    }

private:
    struct Named {
        llvm::StringRef name;
        Number number;
    };

    // `owner` is the named class that begins at `base` in the object, and `offset` counts from there.
    void add_members(llvm::Value& object, const llvm::DIType* type, llvm::StringRef owner, uint64_t base,
                     uint64_t offset) {
        const auto* const record = llvm::dyn_cast_or_null<llvm::DICompositeType>(unqualified(type));
        if (record == nullptr) return;
        if (!record->getName().empty()) {
            owner = record->getName().split('<').first;
            base += std::exchange(offset, 0);
        }
        for (const llvm::DINode* element : record->getElements()) {
            const auto* const member = llvm::dyn_cast<llvm::DIDerivedType>(element);
            if (member == nullptr || member->getTag() == llvm::dwarf::DW_TAG_friend || member->isStaticMember() ||
                member->isBitField() || member->isPrivate() || member->isProtected() ||
                (record->getTag() == llvm::dwarf::DW_TAG_class_type && !member->isPublic()))
                continue;
            const uint64_t at = offset + member->getOffsetInBits() / 8;
            const auto* const basic = llvm::dyn_cast_or_null<llvm::DIBasicType>(unqualified(member->getBaseType()));
            if (basic == nullptr) {
                if (member->getName().empty()) add_members(object, member->getBaseType(), owner, base, at);
            } else if (basic->getSignedness() && (numbers_.empty() || numbers_.back().number.value != &object ||
                                                  numbers_.back().number.offset != base + at)) {  // once for a union
                auto* const integer = llvm::IntegerType::get(object.getContext(), basic->getSizeInBits());
                numbers_.push_back({member->getName(), {&object, cells_.member(owner, at), integer, base + at}});
            }
        }
    }

    llvm::CallBase& call_;
    const Cells& cells_;
    llvm::SmallVector<Named> numbers_;
};

// `i < bound` at the top of a loop, where `i` goes up by one.
bool bounds_loop(const llvm::ICmpInst& test, const Cells& cells) {
    const auto* const counter = llvm::dyn_cast<llvm::LoadInst>(test.getOperand(0));
    const Cell* const cell = counter != nullptr ? cells.of(*counter) : nullptr;
    const auto adds_one = [](const llvm::StoreInst* store) {
        const auto* const sum = llvm::dyn_cast<llvm::AddOperator>(store->getValueOperand());
        const auto* const step = sum != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(sum->getOperand(1)) : nullptr;
        return step != nullptr && step->isOne();
    };
    return cell != nullptr && test.isRelational() && llvm::any_of(cell->stores, adds_one) &&
           llvm::any_of(llvm::make_pointee_range(llvm::predecessors(test.getParent())), loops_back);
}

bool is_ours(const llvm::Function& function) {
    const llvm::DISubprogram* const described = function.isDeclaration() ? nullptr : function.getSubprogram();
    return described != nullptr && is_our_header(path_of(*described));
}

}  // namespace

std::vector<IntegerUse> find_integer_uses(llvm::ArrayRef<llvm::Function*> users, const Cells& cells) {
    std::vector<IntegerUse> uses;
    for (llvm::Function* function : users) {
        for (llvm::Instruction& instruction : llvm::instructions(*function)) {
            if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
                if (call->getCalledFunction() != nullptr && is_ours(*call->getCalledFunction()))
                    CallNumbers(*call, cells).add_uses(uses);
            } else if (llvm::isa<llvm::GetElementPtrInst, llvm::IntToPtrInst>(instruction)) {
                llvm::Value* const offset = instruction.getOperand(instruction.getNumOperands() - 1);
                uses.push_back({&instruction, {offset}, IntegerRole::Offset, "a pointer's offset"});
            } else if (auto* const test = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
                       test != nullptr && bounds_loop(*test, cells)) {
                uses.push_back({test, {test->getOperand(1)}, IntegerRole::Length, "a loop's bound"});
            }
        }
    }
    return uses;
}

}  // namespace toprope::compiler::plugin
