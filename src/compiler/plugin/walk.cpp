#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {
namespace {

bool is_folded_call(const clang::Stmt& part, const clang::ASTContext& ast) {
    if (!llvm::isa<clang::CallExpr, clang::CXXConstructExpr>(part)) return false;
    const clang::FunctionDecl* callee = function_called_by(&part);
    return callee != nullptr && callee->isConstexpr() && !callee->isTrivial() &&
           is_constant(llvm::cast<clang::Expr>(part), ast);
}

llvm::SmallVector<const clang::Stmt*> all_parts_of(const clang::Stmt& whole, const clang::ASTContext& ast) {
    if (llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr, clang::CXXTypeidExpr, clang::ConstantExpr>(
            whole))
        return {};
    if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&whole))
        return {lambda->capture_init_begin(), lambda->capture_init_end()};
    if (const auto* member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&whole)) return {member->getExpr()};
    if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&whole)) return {argument->getExpr()};
    if (const auto* property = llvm::dyn_cast<clang::PseudoObjectExpr>(&whole)) return {property->getResultExpr()};
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&whole)) {
        llvm::SmallVector<const clang::Stmt*> initialisers;
        for (const clang::Decl* declaration : declarations->decls()) {
            const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
            if (variable != nullptr && !variable->isConstexpr()) initialisers.push_back(variable->getInit());
        }
        return initialisers;
    }
    if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(&whole); branch != nullptr && !branch->isConsteval()) {
        if (const std::optional<uint64_t> is_taken = constant_integer(*branch->getCond(), ast))
            return {branch->getInit(), *is_taken != 0 ? branch->getThen() : branch->getElse()};
    }
    return {whole.child_begin(), whole.child_end()};
}

void walk_from(const clang::Stmt& part, const clang::Stmt* user, const clang::ASTContext& ast, Visit visit) {
    visit(part, user);
    const bool passes_on = llvm::isa<clang::ImplicitCastExpr, clang::ParenExpr, clang::MaterializeTemporaryExpr,
                                     clang::ExprWithCleanups, clang::CXXBindTemporaryExpr>(part);
    for (const clang::Stmt* inner : parts_of(part, ast)) walk_from(*inner, passes_on ? user : &part, ast, visit);
}

const clang::FunctionDecl* destructor_of(const clang::DeclStmt& declarations) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(*declarations.decl_begin());
    const clang::CXXRecordDecl* type =
        variable != nullptr ? variable->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl() : nullptr;
    return type != nullptr && type->hasDefinition() && !type->hasTrivialDestructor() ? type->getDestructor() : nullptr;
}

}  // namespace

bool is_constant(const clang::Expr& expression, const clang::ASTContext& ast) {
    return !expression.isValueDependent() && expression.isEvaluatable(ast);
}

std::optional<uint64_t> constant_integer(const clang::Expr& expression, const clang::ASTContext& ast) {
    clang::Expr::EvalResult result;
    if (expression.isValueDependent() || !expression.EvaluateAsInt(result, ast)) return std::nullopt;
    return result.Val.getInt().extOrTrunc(64).getZExtValue();
}

llvm::SmallVector<const clang::Stmt*> parts_of(const clang::Stmt& whole, const clang::ASTContext& ast) {
    llvm::SmallVector<const clang::Stmt*> parts = all_parts_of(whole, ast);
    llvm::erase_if(parts, [&](const clang::Stmt* part) { return part == nullptr || is_folded_call(*part, ast); });
    return parts;
}

void walk(const clang::FunctionDecl& function, Visit visit) {
    const clang::ASTContext& ast = function.getASTContext();
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
        for (const clang::CXXCtorInitializer* member : constructor->inits()) {
            if (!is_folded_call(*member->getInit(), ast)) walk_from(*member->getInit(), nullptr, ast, visit);
        }
    }
    if (const clang::Stmt* body = function.getBody()) walk_from(*body, nullptr, ast, visit);
}

const clang::FunctionDecl* function_named_by(const clang::Stmt& part) {
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&part))
        return llvm::dyn_cast<clang::FunctionDecl>(name->getDecl());
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&part))
        return llvm::dyn_cast<clang::FunctionDecl>(member->getMemberDecl());
    if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&part))
        return construction->getConstructor();
    if (const auto* inherited = llvm::dyn_cast<clang::CXXInheritedCtorInitExpr>(&part))
        return inherited->getConstructor();
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&part)) return destructor_of(*declarations);
    return nullptr;
}

const clang::FunctionDecl* function_called_by(const clang::Stmt* part) {
    if (const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(part)) return call->getDirectCallee();
    return llvm::isa_and_nonnull<clang::CXXConstructExpr, clang::MemberExpr>(part) ? function_named_by(*part) : nullptr;
}

llvm::SmallVector<const clang::FunctionDecl*> bodies_of(const clang::LambdaExpr& lambda) {
    const clang::FunctionTemplateDecl* generic = lambda.getDependentCallOperator();
    if (generic == nullptr) return {lambda.getCallOperator()};
    return {generic->spec_begin(), generic->spec_end()};
}

const std::vector<CallGraph::Edge>& CallGraph::edges_of(const clang::FunctionDecl& function) {
    const auto [entry, is_new] = edges_.try_emplace(&function);
    std::vector<Edge>& edges = entry->second;
    if (!is_new) return edges;
    walk(function, [&](const clang::Stmt& part, const clang::Stmt* /*user*/) {
        if (const clang::FunctionDecl* callee = function_named_by(part))
            edges.push_back({callee->isDefined() ? callee->getDefinition() : callee, part.getBeginLoc()});
        if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&part)) {
            for (const clang::FunctionDecl* body : bodies_of(*lambda)) edges.push_back({body, part.getBeginLoc()});
        }
    });
    return edges;
}

Functions CallGraph::reachable_from(Functions roots) {
    for (size_t next = 0; next < roots.size(); ++next) {
        for (const Edge& edge : edges_of(*roots[next])) roots.insert(edge.callee);
    }
    return roots;
}

}  // namespace toprope::compiler::plugin
