// What the reference demands of each call, from share/reference/. The README there has the format.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <string>
#include <vector>

#include "toprope/abi/architecture.h"
#include "toprope/abi/constraints.h"

namespace toprope::compiler::plugin {

struct Constraint {
    std::string place;  // in the table
    std::string condition;
    std::string says{};  // these follow the call's name
    std::string remedy{};
    bool is_mild = false;
};

struct Entry {
    std::vector<std::string> headers;  // a declaration's path below include/ starts with one of these
    bool is_member = false;
    abi::ConstrainedCores cores = abi::ConstrainedCores::Any;
    std::string when{};
    std::vector<Constraint> constraints{};
};

// The rows for one chip. Each statement on chips or types has become a condition.
class ReferenceTable {
public:
    ReferenceTable(const std::string& folder, const abi::Architecture& chip);

    std::vector<const Entry*> entries_of(llvm::StringRef call) const;

private:
    void read(llvm::StringRef file, llvm::StringRef text);
    void add_statement(llvm::StringRef keyword, llvm::StringRef rest, Constraint constraint);
    bool names_chip(llvm::StringRef numbers) const;

    const abi::Architecture& chip_;
    std::vector<Entry> entries_;
    llvm::StringMap<std::vector<size_t>> by_call_;
};

}  // namespace toprope::compiler::plugin
