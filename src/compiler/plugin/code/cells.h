// Where the user's numbers wait between statements, in code that is not yet optimised.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Instructions.h>

#include <map>
#include <optional>

namespace toprope::compiler::plugin {

// A variable, an array, or one member in all objects of a class, with the reference parameters that stand for it.
struct Cell {
    llvm::SmallVector<llvm::LoadInst*> loads;
    llvm::SmallVector<llvm::StoreInst*> stores;
    bool is_local = false;    // one function's variable
    bool is_exposed = false;  // its address goes where it is not followed, so there may be other loads and stores
};

// Without its namespaces.
llvm::StringRef class_name(const llvm::StructType& type);

class Cells {
public:
    explicit Cells(llvm::ArrayRef<llvm::Function*> functions);

    // These give null for memory that is not followed.
    const Cell* of(const llvm::Instruction& load_or_store) const { return by_access_.lookup(&load_or_store); }
    const Cell* member(llvm::StringRef class_name, uint64_t offset) const;

private:
    using Key = std::pair<const void*, uint64_t>;

    std::optional<Key> key_of(const llvm::Value& pointer);
    void note_use(const llvm::Use& pointer, const Key& key);

    llvm::DenseMap<const llvm::Value*, const llvm::Argument*> parameters_;  // by their variables, if never assigned
    llvm::SmallPtrSet<const llvm::Argument*, 32> followed_;
    llvm::StringSet<> class_names_;
    llvm::EquivalenceClasses<Key> same_;
    std::vector<Key> exposed_;
    std::map<Key, Cell> cells_;  // by their leaders
    llvm::DenseMap<const llvm::Instruction*, const Cell*> by_access_;
};

}  // namespace toprope::compiler::plugin
