// What kernels, vector functions and other device functions may take and return.
#include "compiler/plugin/rules/checks.h"
#include "compiler/plugin/rules/spaces.h"

namespace toprope::compiler::plugin {
namespace {

// The innermost member of the user's that keeps the type from being copied as bytes.
const clang::NamedDecl* reason_against_copying(const Program& program, clang::QualType type) {
    const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || !program.is_users(*record)) return nullptr;
    for (const clang::FieldDecl* member : record->fields()) {
        if (member->getType().isTriviallyCopyableType(program.ast())) continue;
        const clang::NamedDecl* inner = reason_against_copying(program, member->getType());
        return inner != nullptr ? inner : member;
    }
    return record;
}

void check_kernel(Program& program, const clang::FunctionDecl& kernel) {
    const auto refuse = [&](const char* what, const char* remedy) {
        program.report(Rule::KernelDeclaration, kernel, kernel.getLocation(), what, remedy);
    };
    if (!kernel.getReturnType()->isVoidType())
        refuse("a kernel must return void", "write the result through a __gm__ pointer");
    if (llvm::isa<clang::CXXMethodDecl>(kernel))
        refuse("a kernel cannot be a member of a class", "make it a free function that calls an __aicore__ member");
    if (has_mark(kernel, kHost)) refuse("a function cannot be both __global__ and __host__", "drop __host__");
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
        const clang::QualType type = parameter->getType();
        const std::string what = "a kernel cannot take " + program.quoted(type);
        if (type->isReferenceType()) {
            program.report(Rule::KernelParameter, kernel, parameter->getLocation(), what + ", a reference",
                           "pass the value, or a __gm__ pointer");
        } else if (!type.isTriviallyCopyableType(program.ast())) {
            program.report(Rule::KernelParameter, kernel, parameter->getLocation(), what + ", which is not plain data",
                           "pass numbers, __gm__ pointers and structures of those",
                           reason_against_copying(program, type));
        } else if (type->isPointerType() && is_on_chip(type->getPointeeType())) {
            program.report(Rule::KernelParameter, kernel, parameter->getLocation(),
                           what + ", which points into the core", "pass a __gm__ pointer, and copy the data in");
        }
    }
}

// Why a vector function cannot take the type, or null.
const char* objection_to(const Program& program, clang::QualType type, bool is_simt) {
    if (type->isReferenceType()) return "a reference";
    if (type->isFunctionPointerType()) return "a pointer to a function";
    if (type->isPointerType() && program.settings().has_address_spaces) {
        const clang::LangAS space = type->getPointeeType().getAddressSpace();
        if (space == kUnifiedBuffer || (is_simt && space == kGlobalMemory)) return nullptr;
        return is_simt ? "a pointer that is neither __gm__ nor __ubuf__" : "a pointer that is not __ubuf__";
    }
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (!is_simt || record == nullptr || program.is_ours(*record)) return nullptr;
    // A shipped sample passes a class that has functions for threads.
    const auto is_for_threads = [](const clang::CXXMethodDecl* one) {
        return has_mark(*one, kSimtCallee | kAnyCallee);
    };
    return llvm::any_of(record->methods(), is_for_threads) ? nullptr : "a structure";
}

void check_vector_function(Program& program, const clang::FunctionDecl& function) {
    const bool is_simt = has_mark(function, kSimtEntry);
    const std::string lead = is_simt ? "a __simt_vf__ function" : "a __simd_vf__ function";
    if (!function.getReturnType()->isVoidType()) {
        program.report(Rule::VectorParameter, function, function.getLocation(), lead + " must return void",
                       "write the result through a __ubuf__ pointer");
    }
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
        if (const char* objection = objection_to(program, parameter->getType(), is_simt)) {
            program.report(
                Rule::VectorParameter, function, parameter->getLocation(),
                lead + " cannot take " + program.quoted(parameter->getType()) + ", " + objection,
                is_simt ? "pass numbers, and __gm__ or __ubuf__ pointers" : "pass values and __ubuf__ pointers");
        }
    }
}

void check_bounds(Program& program, const clang::FunctionDecl& function) {
    const auto refuse = [&](const char* what, const char* remedy) {
        program.report(Rule::KernelDeclaration, function, function.getLocation(), what, remedy);
    };
    if (has_mark(function, kBoundsThreads) && has_mark(function, kBoundsRegisters))
        refuse("a function cannot have both __launch_bounds__ and __maxnreg__", "keep one; each implies the other");
    else if (has_mark(function, kBoundsThreads | kBoundsRegisters) &&
             !has_mark(function, kKernel | kSimtEntry | kSimtCallee))
        refuse("only a function that starts threads can have __launch_bounds__ or __maxnreg__",
               "move it to the kernel or to the __simt_vf__ function");
}

}  // namespace

void check_declaration(Program& program, const clang::FunctionDecl& function) {
    check_bounds(program, function);
    if (has_mark(function, kKernel)) check_kernel(program, function);
    if (has_mark(function, kSimdEntry | kSimtEntry)) check_vector_function(program, function);
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
    if (method != nullptr && method->isVirtual() && !method->isImplicit()) {
        program.report(Rule::Virtual, function, method->getCanonicalDecl()->getLocation(),
                       "device code has no virtual functions",
                       "drop 'virtual', and pass the derived type as a template argument");
    }
    const clang::QualType result = function.getDeclaredReturnType();
    if (result.hasAddressSpace() && function.getTemplateInstantiationPattern() == nullptr) {
        program.report(Rule::AddressSpace, function, function.getLocation(),
                       "a value that is returned cannot have an address space",
                       "return a pointer, or drop the qualifier");
    }
}

}  // namespace toprope::compiler::plugin
