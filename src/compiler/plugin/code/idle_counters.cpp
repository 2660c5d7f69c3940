// The machine takes a core to spin when its stack repeats. A counter that steers nothing must not hide that.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/plugin/code/cells.h"
#include "compiler/plugin/code/steps.h"
#include "compiler/plugin/code/user_code.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::compiler::plugin {
namespace {

// As in `i += 2`, `n = n / 2` or `++pointer`.
bool advances(const llvm::Value& value, const Cell& cell, const Cells& cells) {
    const auto* const step = llvm::dyn_cast<llvm::Instruction>(&value);
    if (step == nullptr) return false;
    if (llvm::isa<llvm::LoadInst>(step)) return cells.of(*step) == &cell;
    const bool may_come_round = step->isBitwiseLogicOp() || step->getOpcode() == llvm::Instruction::URem ||
                                step->getOpcode() == llvm::Instruction::SRem;
    return llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst>(step) && !may_come_round &&
           llvm::any_of(step->operands(), [&](const llvm::Use& operand) { return advances(*operand, cell, cells); });
}

bool only_returns_to(const llvm::Value& value, const Cell& cell, const Cells& cells) {
    return llvm::all_of(value.users(), [&](const llvm::User* user) {
        if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(user)) return cells.of(*store) == &cell;
        return llvm::isa<llvm::BinaryOperator, llvm::CastInst>(user) && only_returns_to(*user, cell, cells);
    });
}

bool stores_to_global(const llvm::Instruction& instruction) {
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const llvm::Value* const object =
        store != nullptr ? llvm::getUnderlyingObject(store->getPointerOperand()) : nullptr;
    // The intrinsic gives a thread's own.
    return llvm::isa_and_nonnull<llvm::GlobalVariable, llvm::IntrinsicInst>(object);
}

struct WaitingLoop {
    llvm::SmallVector<llvm::StoreInst*> counts;
    llvm::SmallVector<llvm::LoadInst*> loads;  // of the same counters
    llvm::SmallVector<llvm::Instruction*> exits;
    llvm::Instruction* missing_turn = nullptr;  // where it should let other cores run, if it does not
};

class LoopStudy {
public:
    LoopStudy(const llvm::Loop& loop, const Cells& cells) : loop_(loop), cells_(cells) {}

    // Nothing, if the loop has no idle counter or cannot be waiting. `marked` are the stores of the loops around it.
    std::optional<WaitingLoop> study(const llvm::DominatorTree& order,
                                     const llvm::SmallPtrSetImpl<llvm::StoreInst*>& marked) {
        llvm::SmallSetVector<const Cell*, 4> counters;
        for (llvm::BasicBlock* block : loop_.blocks()) {
            for (llvm::Instruction& instruction : *block) {
                auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
                const Cell* const cell = store != nullptr ? cells_.of(*store) : nullptr;
                if (cell == nullptr || marked.contains(store) || !advances(*store->getValueOperand(), *cell, cells_))
                    continue;
                if (is_idle(*cell))
                    counters.insert(cell);
                else if (runs_in_each_round(*block, order))
                    return std::nullopt;
            }
        }
        return counters.empty() ? std::nullopt : with_counters(counters.getArrayRef());
    }

private:
    bool is_idle(const Cell& cell) const {
        const auto is_plain_number = [&](const llvm::StoreInst* store) {
            const llvm::Type& type = *store->getValueOperand()->getType();
            return (type.isIntegerTy() || type.isFloatingPointTy()) && type.getPrimitiveSizeInBits() <= 64 &&
                   !store->isAtomic() && (cell.is_local || !store->isVolatile());
        };
        return !cell.is_exposed && llvm::all_of(cell.stores, is_plain_number) &&
               llvm::all_of(cell.loads, [&](const llvm::LoadInst* load) {
                   return !loop_.contains(load) || only_returns_to(*load, cell, cells_);
               });
    }

    bool runs_in_each_round(const llvm::BasicBlock& block, const llvm::DominatorTree& order) const {
        llvm::SmallVector<llvm::BasicBlock*> latches;
        loop_.getLoopLatches(latches);
        return llvm::all_of(latches, [&](const llvm::BasicBlock* latch) { return order.dominates(&block, latch); });
    }

    std::optional<WaitingLoop> with_counters(llvm::ArrayRef<const Cell*> counters) const {
        Reach reach;
        bool polls = false;
        bool changes_globals = false;
        const auto look_at = [&](const llvm::Instruction& instruction) {
            if (llvm::is_contained(counters, cells_.of(instruction))) return;
            polls |= llvm::isa<llvm::LoadInst>(instruction) && instruction.isVolatile();
            changes_globals |= stores_to_global(instruction);
        };
        for (const llvm::BasicBlock* block : loop_.blocks()) {
            for (const llvm::Instruction& instruction : *block) {
                if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) reach.add(*call);
                look_at(instruction);
            }
        }
        for (const llvm::Function* callee : reach.functions) llvm::for_each(llvm::instructions(*callee), look_at);
        // A global variable can end a loop, and the machine sees no change in it.
        if ((!polls && !reach.calls_library) || changes_globals) return std::nullopt;

        WaitingLoop waiting;
        const auto is_inside = [&](const llvm::Instruction* access) { return loop_.contains(access); };
        const auto is_in_callee = [&](const llvm::LoadInst* load) {
            return reach.functions.contains(load->getFunction());
        };
        for (const Cell* cell : counters) {
            if (!cell->is_local && (reach.calls_unknown_code || llvm::any_of(cell->loads, is_in_callee))) continue;
            llvm::copy_if(cell->stores, std::back_inserter(waiting.counts), is_inside);
            llvm::copy_if(cell->loads, std::back_inserter(waiting.loads), is_inside);
        }
        if (waiting.counts.empty()) return std::nullopt;
        llvm::SmallVector<llvm::BasicBlock*> exits;
        loop_.getUniqueExitBlocks(exits);
        for (llvm::BasicBlock* exit : exits) waiting.exits.push_back(&*exit->getFirstInsertionPt());
        const auto is_turn = [](const llvm::Function* callee) { return callee->getName().contains("loop_tick"); };
        if (polls && llvm::none_of(reach.functions, is_turn))
            waiting.missing_turn = &*loop_.getHeader()->getFirstInsertionPt();
        return waiting;
    }

    const llvm::Loop& loop_;
    const Cells& cells_;
};

// A volatile counter is in no register once it is stored. Nor may a hook come between its load and its store.
void keep_in_memory(llvm::Instruction& access, const Cells& cells) {
    auto* const load = llvm::dyn_cast<llvm::LoadInst>(&access);
    load != nullptr ? load->setVolatile(true) : llvm::cast<llvm::StoreInst>(access).setVolatile(true);
    unhooked(&access);
    if (cells.of(access)->is_local || !has_hooks(*access.getFunction())) return;
    llvm::IRBuilder<> builder(&access);
    if (load == nullptr) continue_after(builder, access);
    const uint64_t bytes = access.getModule()->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access));
    const std::string hook = (load != nullptr ? "__tsan_read" : "__tsan_write") + std::to_string(bytes);
    builder.CreateCall(access.getModule()->getOrInsertFunction(hook, builder.getVoidTy(), builder.getPtrTy()),
                       builder.CreateAddrSpaceCast(llvm::getLoadStorePointerOperand(&access), builder.getPtrTy()));
}

// Keeps an abi::IdleCounter valid from the loop's first count to its end.
void add_record(llvm::StoreInst& count, llvm::ArrayRef<llvm::Instruction*> exits) {
    llvm::BasicBlock& entry = count.getFunction()->getEntryBlock();
    llvm::IRBuilder<> builder(&entry, entry.begin());
    llvm::AllocaInst* const record =
        builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), sizeof(abi::IdleCounter)));
    record->setAlignment(llvm::Align(alignof(abi::IdleCounter)));
    const auto set = [&](size_t offset, llvm::Value* value) {
        unhooked(builder.CreateStore(value, builder.CreateConstGEP1_64(builder.getInt8Ty(), record, offset), true));
    };
    constexpr size_t kTag = offsetof(abi::IdleCounter, tag);
    builder.SetInsertPoint(entry.getFirstNonPHIOrDbgOrAlloca());
    set(kTag, builder.getInt64(0));
    for (llvm::Instruction* exit : exits) {
        builder.SetInsertPoint(exit);
        set(kTag, builder.getInt64(0));
    }
    // After the store, since unoptimised code would leave a copy of the count on the stack across a branch.
    continue_after(builder, count);
    llvm::Value* const is_first =
        builder.CreateIsNull(unhooked(builder.CreateLoad(builder.getInt64Ty(), record, true)));
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_first, builder.GetInsertPoint(), false));
    llvm::Type* const type = count.getValueOperand()->getType();
    set(offsetof(abi::IdleCounter, address), count.getPointerOperand());
    set(offsetof(abi::IdleCounter, bytes), builder.getInt64(count.getModule()->getDataLayout().getTypeStoreSize(type)));
    set(offsetof(abi::IdleCounter, first_count), unhooked(builder.CreateLoad(type, count.getPointerOperand(), true)));
    set(kTag, builder.CreateAdd(builder.CreatePtrToInt(record, builder.getInt64Ty()),
                                builder.getInt64(abi::IdleCounter::kTagLessAddress)));
}

}  // namespace

void mark_idle_counters(llvm::ArrayRef<llvm::Function*> functions) {
    const Cells cells(functions);
    std::vector<WaitingLoop> found;
    llvm::SmallPtrSet<llvm::StoreInst*, 8> marked;
    for (llvm::Function* function : functions) {
        const llvm::DominatorTree order(*function);
        const llvm::LoopInfo loops(order);
        for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
            std::optional<WaitingLoop> waiting = LoopStudy(*loop, cells).study(order, marked);
            if (!waiting) continue;
            marked.insert(waiting->counts.begin(), waiting->counts.end());
            found.push_back(std::move(*waiting));
        }
    }
    for (const WaitingLoop& loop : found) {
        for (llvm::LoadInst* load : loop.loads) keep_in_memory(*load, cells);
        for (llvm::StoreInst* count : loop.counts) {
            keep_in_memory(*count, cells);
            add_record(*count, loop.exits);
        }
        if (loop.missing_turn == nullptr) continue;
        llvm::IRBuilder<> builder(loop.missing_turn);
        builder.CreateCall(loop.missing_turn->getModule()->getOrInsertFunction("toprope_poll", builder.getVoidTy()));
    }
}

}  // namespace toprope::compiler::plugin
