// Finds the code that runs on the cores, and refuses the parts of C++ that they lack.
#include "compiler/plugin/rules/checks.h"

namespace toprope::compiler::plugin {
namespace {

void check_features(const Spot& spot) {
    const auto* allocation = llvm::dyn_cast<clang::CXXNewExpr>(&spot.part);
    if ((allocation != nullptr && allocation->getNumPlacementArgs() == 0) ||
        llvm::isa<clang::CXXDeleteExpr>(spot.part)) {
        spot.report(Rule::Heap, "device code has no heap, so no 'new' or 'delete'",
                    "use a local variable, or take UB with TPipe::InitBuffer");
    } else if (llvm::isa<clang::CXXTypeidExpr, clang::CXXDynamicCastExpr>(spot.part)) {
        spot.report(Rule::Typeid, "device code has no run-time types, so no 'typeid' or 'dynamic_cast'",
                    "compare types as it compiles, with if constexpr (std::is_same_v<A, B>)");
    } else if (llvm::isa<clang::CXXThrowExpr, clang::CXXTryStmt>(spot.part)) {
        spot.report(Rule::Exceptions, "device code has no exceptions", "stop the kernel with assert, or return early");
    } else if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&spot.part)) {
        const clang::CXXRecordDecl& type = *construction->getConstructor()->getParent();
        if (type.isDynamicClass() && spot.program.is_users(type)) {
            spot.report(Rule::Virtual,
                        llvm::Twine("device code cannot make a ") + Program::quoted(type) + ", which has a virtual " +
                            (type.isPolymorphic() ? "function" : "base"),
                        "drop 'virtual', and pass the derived type as a template argument", &type);
        }
    } else if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&spot.part)) {
        if (!has_mark(*lambda->getCallOperator(), kOnDevice | kGenerated) &&
            !runs_in_threads(spot.program, spot.function)) {
            spot.report(Rule::Lambda, "this lambda has no execution space, which the vendor's compiler may refuse",
                        "write __aicore__ after its parameters, or make it an __aicore__ function");
        }
    }
}

// Shipped constants are made by a device function, or from the bits of another constant, which the optimiser folds.
bool needs_the_host(const clang::Stmt& part, const clang::ASTContext& ast) {
    const clang::FunctionDecl* called = function_called_by(&part);
    if (const auto* made = llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(called);
        made != nullptr && made->isInheritingConstructor())
        called = made->getInheritedConstructor().getConstructor();
    if (called != nullptr && !called->isConstexpr() && !called->isTrivial() && !has_mark(*called, kOnDevice))
        return true;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&part)) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
        const clang::VarDecl* initialised = variable != nullptr ? variable->getInitializingDeclaration() : nullptr;
        return variable != nullptr && !(variable->getType().isConstant(ast) && initialised != nullptr &&
                                        initialised->hasConstantInitialization());
    }
    return llvm::any_of(part.children(),
                        [&](const clang::Stmt* inner) { return inner != nullptr && needs_the_host(*inner, ast); });
}

void check_variable(const Spot& spot, const clang::VarDecl& variable) {
    Program& program = spot.program;
    if (!variable.hasGlobalStorage() || variable.isStaticLocal()) return;
    if (program.is_ours(variable)) {
        if (is_named(variable, {"threadIdx", "blockDim"}) && !runs_in_threads(program, spot.function)) {
            spot.report(Rule::BuiltInLevel, Program::quoted(variable) + " exists only in SIMT functions",
                        "use it in a __simt_vf__ function; a core asks AscendC::GetBlockIdx() and GetBlockNum()");
        }
        return;
    }
    const clang::VarDecl* initialised = variable.getInitializingDeclaration();
    const bool is_fixed =
        variable.getType().getNonReferenceType().isConstant(program.ast()) &&
        (initialised == nullptr || initialised->getInit() == nullptr || initialised->hasConstantInitialization() ||
         !needs_the_host(*initialised->getInit(), program.ast()));
    if (is_fixed || variable.getType().hasAddressSpace() || has_mark(variable, kOnDevice)) return;
    spot.report(Rule::HostVariable, "device code cannot use " + Program::quoted(variable) + ", a variable of the host",
                "make it constexpr, or pass its value as an argument of the kernel", &variable);
}

void check_parts(Program& program, const clang::FunctionDecl& function, bool is_emitted) {
    walk(function, [&](const clang::Stmt& part, const clang::Stmt* user) {
        const Spot spot{program, function, part, user};
        check_features(spot);
        check_address_spaces(spot);
        check_scalar_argument(spot);
        check_braces(spot);
        check_float8_arithmetic(spot);
        if (program.settings().chip.limits_scalar_arithmetic) {
            check_arithmetic(spot);
            if (is_emitted) check_bfloat16_cast(spot);
        }
        if (const clang::FunctionDecl* callee = function_named_by(part)) check_callee(spot, *callee);
        const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&part);
        const auto* member = llvm::dyn_cast<clang::MemberExpr>(&part);
        const clang::Decl* named = name != nullptr     ? name->getDecl()
                                   : member != nullptr ? member->getMemberDecl()
                                                       : nullptr;
        if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(named)) check_variable(spot, *variable);
    });
}

}  // namespace

bool runs_in_threads(const Program& program, const clang::FunctionDecl& function) {
    return program.settings().kernels_are_threads ||
           has_mark(outermost(function), kSimtEntry | kSimtCallee | kAnyCallee);
}

void check_device_code(Program& program, CallGraph& graph, const Functions& defined) {
    Functions on_device;
    Functions roots;
    for (const clang::FunctionDecl* function : defined) {
        // A function for both sides is device code only if the device calls it.
        if (!has_mark(*function, kOnDevice) || (has_mark(*function, kHost) && !has_mark(*function, kKernel))) continue;
        on_device.insert(function);
        if (has_mark(*function, kKernel) ||
            program.ast().GetGVALinkageForFunction(function) == clang::GVA_StrongExternal)
            roots.insert(function);
    }
    const Functions emitted = graph.reachable_from(roots);
    for (const clang::FunctionDecl* function : emitted) {
        if (program.is_users(*function) && (has_mark(*function, kOnDevice) || follows_its_caller(*function)))
            on_device.insert(function);
    }
    for (const clang::FunctionDecl* function : on_device) {
        if (!function->hasBody() || has_mark(*function, kGenerated)) continue;
        check_declaration(program, *function);
        check_parts(program, *function, emitted.contains(function));
        if (emitted.contains(function)) check_frame(program, *function);
    }
    check_recursion(program, graph, emitted);
}

}  // namespace toprope::compiler::plugin
