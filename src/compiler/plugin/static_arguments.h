// A template's static constant that is a template argument in a call with nothing else dependent. clang 19 keeps the
// template's own variable there, and crashes when it generates the template for the variable's sake.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Decl.h>

namespace toprope::compiler::plugin {

// Moves each such argument of the function, or of its classes, to file scope.
void hoist_static_arguments(const clang::FunctionDecl& function, clang::ASTConsumer& generator);

}  // namespace toprope::compiler::plugin
