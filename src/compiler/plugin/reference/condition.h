// Turns a condition of the reference's table into an expression over a function's parameters.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "compiler/plugin/reference/operands.h"

namespace toprope::compiler::plugin {

class Condition {
public:
    Condition(const Nodes& nodes, clang::FunctionDecl& function, llvm::StringRef text);

    // Null if it names something that this overload lacks.
    clang::Expr* expression() const { return is_bound_ ? whole_ : nullptr; }
    bool is_malformed() const { return is_malformed_; }
    // The numbers in it that a report shows, by how they are written.
    const llvm::MapVector<llvm::StringRef, clang::Expr*>& shown() const { return shown_; }

private:
    using Expr = clang::Expr;

    bool take(llvm::StringRef token);
    void expect(llvm::StringRef token) { is_malformed_ |= !take(token); }
    llvm::StringRef word();
    Expr* bound(Expr* value);

    Expr* operation(size_t lowest_rank = 0);
    Expr* value();
    Expr* named_value(llvm::StringRef name);
    Operand operand(llvm::StringRef name);
    Expr* property(llvm::StringRef name, const Operand& of);
    Expr* formula(llvm::StringRef name, llvm::ArrayRef<Expr*> of);

    const Nodes& nodes_;
    clang::FunctionDecl& function_;
    llvm::StringRef rest_;
    bool is_bound_ = true;
    bool is_malformed_ = false;
    llvm::SmallVector<const clang::EnumDecl*> enumerations_;  // of the operands so far
    llvm::MapVector<llvm::StringRef, Expr*> shown_;
    Expr* whole_;
};

}  // namespace toprope::compiler::plugin
