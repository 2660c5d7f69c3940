// What host code may do with the device's functions and types.
#include "compiler/plugin/rules/checks.h"

namespace toprope::compiler::plugin {
namespace {

// A call that takes its caller's line is one that the machine executes.
bool needs_a_core(const Program& program, const clang::FunctionDecl& callee) {
    if (!program.is_ours(callee)) return has_mark(callee, kOnDevice) && !has_mark(callee, kHost) && !is_lambda(callee);
    if (callee.isConstexpr() || callee.param_empty() || llvm::isa<clang::CXXConstructorDecl>(callee)) return false;
    const clang::CXXRecordDecl* last = callee.parameters().back()->getType()->getAsCXXRecordDecl();
    const llvm::StringRef file = program.file_of(callee);
    return last != nullptr && is_named(*last, {"Site"}) && !file.contains("/language/") && !file.contains("/host/") &&
           !file.contains("/abi/") && !file.ends_with("/cpu_mode.h") && !file.ends_with("/tiling.h");
}

// Constants count too: the host has no such arithmetic to fold them with.
void check_numbers(const Spot& spot) {
    if (const clang::CXXRecordDecl* type = narrow_number_converted_by(spot.program, spot.part)) {
        spot.report(Rule::HostNumber,
                    "host code can name " + Program::quoted(*type) + ", but cannot convert it or compute in it",
                    "keep its bits in an unsigned integer, and convert those by hand");
    }
    if (llvm::isa<clang::LambdaExpr>(spot.part)) return;
    for (const clang::Stmt* inner : spot.part.children()) {
        if (inner != nullptr) check_numbers({spot.program, spot.function, *inner, &spot.part});
    }
}

void check_host_part(const Spot& spot) {
    const clang::FunctionDecl* callee = function_named_by(spot.part);
    const bool is_called = llvm::isa<clang::CXXConstructExpr>(spot.part) || function_called_by(spot.user) == callee;
    if (callee == nullptr || !is_called) return;
    if (has_mark(*callee, kKernel)) {
        spot.report(Rule::KernelCall, "the kernel " + Program::quoted(*callee) + " is called like an ordinary function",
                    "launch it: " + callee->getNameAsString() + "<<<blocks, nullptr, stream>>>(...)");
    } else if (needs_a_core(spot.program, *callee)) {
        spot.report(Rule::DeviceCall,
                    "host code cannot call " + Program::quoted(*callee) + ", a function of the device",
                    spot.program.is_ours(*callee) ? "call it from a kernel" : "declare it __host__ __aicore__", callee);
    }
}

// A launch becomes lambdas, of which one passes the kernel on.
void check_launched(const Spot& spot) {
    const clang::FunctionDecl* launched = function_named_by(spot.part);
    if (launched == nullptr || llvm::isa<clang::CXXMethodDecl>(launched) || function_called_by(spot.user) == launched ||
        !spot.program.is_users(*launched) || has_mark(*launched, kKernel))
        return;
    spot.report(Rule::KernelCall, Program::quoted(*launched) + " is launched, and is not a kernel",
                "declare it __global__", launched);
}

void check_host_function(Program& program, const clang::FunctionDecl& function) {
    if (has_mark(function, kOnDevice) || (function.isConstexpr() && !is_lambda(function))) return;
    const bool is_generated = has_mark(function, kGenerated);
    if (!is_generated && function.hasBody()) check_numbers({program, function, *function.getBody(), nullptr});
    walk(function, [&](const clang::Stmt& part, const clang::Stmt* user) {
        const Spot spot{program, function, part, user};
        if (!is_generated)
            check_host_part(spot);
        else if (is_lambda(function))
            check_launched(spot);
        if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&part)) {
            for (const clang::FunctionDecl* body : bodies_of(*lambda)) check_host_function(program, *body);
        }
    });
}

}  // namespace

void check_host_code(Program& program, const Functions& defined) {
    for (const clang::FunctionDecl* function : defined) {
        if (!is_lambda(*function) && !function->isDefaulted()) check_host_function(program, *function);
    }
}

}  // namespace toprope::compiler::plugin
