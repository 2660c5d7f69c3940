// What the names in a condition stand for, in one instance of one overload.
#pragma once

#include "compiler/plugin/nodes.h"

namespace toprope::compiler::plugin {

// An object, or only a type. It is empty if the overload has no such thing.
struct Operand {
    clang::Expr* object = nullptr;
    clang::QualType type{};

    Operand() = default;
    Operand(clang::Expr* given) : object(given), type(given != nullptr ? given->getType() : clang::QualType()) {}
    explicit Operand(clang::QualType given) : type(given) {}

    explicit operator bool() const { return !type.isNull(); }
    bool is_a(llvm::StringRef class_name) const;
    // Of a tensor, a register or a pointer. Anything else is its own element.
    clang::QualType element_type() const;
};

// A parameter, by its name or its structure's; a parameter of the template or of its class; or `this`.
Operand operand_named(const Nodes& nodes, clang::FunctionDecl& function, llvm::StringRef name);
bool is_type_named(clang::ASTContext& ast, clang::QualType type, llvm::StringRef name);
int64_t bits_of(clang::ASTContext& ast, clang::QualType element);

}  // namespace toprope::compiler::plugin
