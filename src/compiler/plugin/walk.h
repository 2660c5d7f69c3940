// The parts of a function that run: no constant, no operand of sizeof, and no branch that a constant rules out.
#pragma once

#include "compiler/plugin/program.h"

namespace toprope::compiler::plugin {

bool is_constant(const clang::Expr& expression, const clang::ASTContext& ast);
std::optional<uint64_t> constant_integer(const clang::Expr& expression, const clang::ASTContext& ast);

// A lambda's body is a function of its own.
llvm::SmallVector<const clang::Stmt*> parts_of(const clang::Stmt& whole, const clang::ASTContext& ast);

// `user` is what takes the part's value, past parentheses and implicit conversions. It is null for the body.
using Visit = llvm::function_ref<void(const clang::Stmt& part, const clang::Stmt* user)>;
void walk(const clang::FunctionDecl& function, Visit visit);

// The function that the part names, constructs with or destroys with.
const clang::FunctionDecl* function_named_by(const clang::Stmt& part);
// For a call, a construction or a member's name.
const clang::FunctionDecl* function_called_by(const clang::Stmt* part);
// Its call operator, or each instance of a generic one.
llvm::SmallVector<const clang::FunctionDecl*> bodies_of(const clang::LambdaExpr& lambda);

// Which function names which, after templates are instantiated.
class CallGraph {
public:
    struct Edge {
        const clang::FunctionDecl* callee;  // its definition, if it has one
        clang::SourceLocation where;
    };

    const std::vector<Edge>& edges_of(const clang::FunctionDecl& function);
    Functions reachable_from(Functions roots);

private:
    std::map<const clang::FunctionDecl*, std::vector<Edge>> edges_;
};

}  // namespace toprope::compiler::plugin
