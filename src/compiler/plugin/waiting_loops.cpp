#include "compiler/plugin/waiting_loops.h"

namespace toprope::compiler::plugin {
namespace {

void for_each_part(const clang::Stmt& whole, const clang::ASTContext& ast,
                   llvm::function_ref<void(const clang::Stmt&)> visit) {
    visit(whole);
    for (const clang::Stmt* part : parts_of(whole, ast)) for_each_part(*part, ast, visit);
}

bool has_name(const clang::FunctionDecl* function, llvm::StringRef name) {
    return function != nullptr && function->getIdentifier() != nullptr && function->getName() == name;
}

bool invalidates(const clang::Stmt& loop, const clang::ASTContext& ast, CallGraph& graph) {
    Functions named;
    for_each_part(loop, ast, [&](const clang::Stmt& part) {
        if (const clang::FunctionDecl* const function = function_named_by(part))
            named.insert(function->isDefined() ? function->getDefinition() : function);
    });
    return llvm::any_of(graph.reachable_from(named), [&](const clang::FunctionDecl* function) {
        return llvm::any_of(graph.edges_of(*function),
                            [](const CallGraph::Edge& edge) { return has_name(edge.callee, "flush_scalar_cache"); });
    });
}

// Null for what is no loop.
const clang::Stmt* body_of(const clang::Stmt& part) {
    if (const auto* const loop = llvm::dyn_cast<clang::WhileStmt>(&part)) return loop->getBody();
    if (const auto* const loop = llvm::dyn_cast<clang::DoStmt>(&part)) return loop->getBody();
    const auto* const loop = llvm::dyn_cast<clang::ForStmt>(&part);
    return loop != nullptr ? loop->getBody() : nullptr;
}

llvm::SmallVector<clang::CallExpr*> ticks_of(const clang::Stmt& loop, const clang::ASTContext& ast) {
    llvm::SmallVector<clang::CallExpr*> ticks;
    for (const clang::Stmt* heading : loop.children()) {
        if (heading == nullptr || heading == body_of(loop)) continue;
        for_each_part(*heading, ast, [&](const clang::Stmt& part) {
            const auto* const call = llvm::dyn_cast<clang::CallExpr>(&part);
            if (call != nullptr && has_name(call->getDirectCallee(), "loop_tick"))
                ticks.push_back(const_cast<clang::CallExpr*>(call));
        });
    }
    return ticks;
}

}  // namespace

void mark_invalidating_loops(const Program& program, CallGraph& graph, const Functions& defined) {
    clang::ASTContext& ast = program.ast();
    for (const clang::FunctionDecl* function : graph.reachable_from(defined)) {
        if (!program.is_users(*function) || !function->doesThisDeclarationHaveABody()) continue;
        walk(*function, [&](const clang::Stmt& part, const clang::Stmt* /*user*/) {
            if (body_of(part) == nullptr) return;
            const auto ticks = ticks_of(part, ast);
            if (ticks.empty() || !invalidates(part, ast, graph)) return;
            for (clang::CallExpr* tick : ticks)
                tick->setArg(0, clang::CXXBoolLiteralExpr::Create(ast, true, ast.BoolTy, tick->getBeginLoc()));
        });
    }
}

}  // namespace toprope::compiler::plugin
