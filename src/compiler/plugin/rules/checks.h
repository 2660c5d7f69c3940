// The rules, by what they look at.
#pragma once

#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {

// One part of a function, as `walk` finds it.
struct Spot {
    Program& program;
    const clang::FunctionDecl& function;
    const clang::Stmt& part;
    const clang::Stmt* user;

    void report(Rule rule, const llvm::Twine& what, const llvm::Twine& remedy,
                const clang::NamedDecl* cause = nullptr) const {
        const auto* expression = llvm::dyn_cast<clang::Expr>(&part);
        const bool has_own_place = expression != nullptr && expression->getExprLoc().isValid();
        program.report(rule, function, has_own_place ? expression->getExprLoc() : part.getBeginLoc(), what, remedy,
                       cause);
    }
};

// `defined` holds the user's functions, and the instances of the user's templates.
void check_device_code(Program& program, CallGraph& graph, const Functions& defined);
void check_host_code(Program& program, const Functions& defined);

// The parts of the first.
bool runs_in_threads(const Program& program, const clang::FunctionDecl& function);
void check_declaration(Program& program, const clang::FunctionDecl& function);
void check_callee(const Spot& spot, const clang::FunctionDecl& callee);
void check_address_spaces(const Spot& spot);
void check_scalar_argument(const Spot& spot);
void check_braces(const Spot& spot);
void check_float8_arithmetic(const Spot& spot);
void check_arithmetic(const Spot& spot);
// The vendor's code generator finds these, so they hold only in the functions that it is given.
void check_bfloat16_cast(const Spot& spot);
void check_frame(Program& program, const clang::FunctionDecl& function);
void check_recursion(Program& program, CallGraph& graph, const Functions& emitted);

// The narrow number type that the function converts to or from, or null.
const clang::CXXRecordDecl* narrow_number_converted_by(const Program& program, const clang::Stmt& part);

}  // namespace toprope::compiler::plugin
