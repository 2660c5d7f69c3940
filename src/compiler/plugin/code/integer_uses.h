// The places where a number serves as an offset, a length or a stride.
#pragma once

#include <string>
#include <vector>

#include "compiler/plugin/code/cells.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::compiler::plugin {

// A value, or else the member at `offset` in the object that it points to.
struct Number {
    llvm::Value* value = nullptr;
    const Cell* member = nullptr;
    llvm::Type* member_type = nullptr;
    uint64_t offset = 0;
};

struct IntegerUse {
    llvm::Instruction* user;
    Number number;
    abi::IntegerRole role;
    std::string what;  // "the offset of operator[]"
    Number pieces{};   // for a stride, how many things it lies between, if the same call says
};

std::vector<IntegerUse> find_integer_uses(llvm::ArrayRef<llvm::Function*> users, const Cells& cells);

}  // namespace toprope::compiler::plugin
