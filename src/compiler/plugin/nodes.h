// Makes expressions that need no semantic analysis. Every number in them is a long.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace toprope::compiler::plugin {

class Nodes {
public:
    using Expr = clang::Expr;

    Nodes(clang::ASTContext& ast, clang::SourceLocation where) : ast_(ast), where_(where) {}

    clang::ASTContext& ast() const { return ast_; }

    Expr* literal(int64_t value) const;
    Expr* text(llvm::StringRef value) const;
    Expr* variable(clang::ValueDecl& declared) const;
    Expr* self(const clang::CXXMethodDecl& method) const;
    // These three are null where the object has no such part or value. A base's member counts.
    Expr* member(Expr* object, llvm::StringRef name) const;
    Expr* element(Expr* array, Expr* index) const;
    Expr* number(Expr* object) const;
    Expr* loaded(Expr* object) const;

    Expr* binary(clang::BinaryOperatorKind operation, Expr* left, Expr* right) const;
    Expr* negation(Expr* value) const { return binary(clang::BO_EQ, value, literal(0)); }
    Expr* choice(Expr* condition, Expr* yes, Expr* no) const;
    // `name` is a function that toprope/language/placeholders.h declares or includes.
    Expr* call(llvm::StringRef name, llvm::ArrayRef<Expr*> arguments) const;
    Expr* widened(Expr* value) const { return cast(clang::CK_IntegralCast, ast_.LongTy, value); }
    clang::Stmt* only_if(Expr* condition, clang::Stmt* then) const;
    clang::Stmt* block(llvm::ArrayRef<clang::Stmt*> statements) const;

private:
    Expr* cast(clang::CastKind kind, clang::QualType type, Expr* value) const;
    Expr* truth(Expr* value) const { return cast(clang::CK_IntegralToBoolean, ast_.BoolTy, value); }

    clang::ASTContext& ast_;
    clang::SourceLocation where_;
};

}  // namespace toprope::compiler::plugin
