#include "compiler/plugin/on_chip_casts.h"

#include <clang/Basic/SourceManager.h>

#include "compiler/plugin/nodes.h"
#include "compiler/plugin/rules/spaces.h"
#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {
namespace {

bool points_on_chip(clang::QualType type) { return type->isPointerType() && is_on_chip(type->getPointeeType()); }

void convert_to_pointer(const Program& program, clang::CastExpr& cast) {
    // The rewriter has converted the casts that spell their qualifier.
    const clang::FunctionDecl* source = function_called_by(cast.getSubExpr()->IgnoreParenImpCasts());
    if (source != nullptr && program.is_ours(*source) && is_named(*source, {"get", "toprope_on_chip_pointer"})) return;
    const Nodes nodes(program.ast(), cast.getExprLoc());
    const clang::PresumedLoc place = program.ast().getSourceManager().getPresumedLoc(cast.getExprLoc());
    cast.setSubExpr(nodes.call(
        "toprope_on_chip_pointer",
        {nodes.literal(static_cast<int64_t>(space_of(cast.getType()->getPointeeType()))),
         nodes.widened(cast.getSubExpr()), nodes.text(place.getFilename()), nodes.literal(place.getLine())}));
}

void convert_to_integer(const Program& program, clang::CastExpr& cast) {
    const Nodes nodes(program.ast(), cast.getExprLoc());
    cast.setSubExpr(nodes.call("toprope_on_chip_address", {nodes.number(cast.getSubExpr())}));
    cast.setCastKind(clang::CK_IntegralCast);
}

// clang may have folded a const pointer while it parsed, and would use that value in place of the converted cast.
void forget_values(const clang::DeclStmt& statement) {
    for (const clang::Decl* declaration : statement.decls()) {
        const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
        if (variable == nullptr || variable->isConstexpr() || !points_on_chip(variable->getType())) continue;
        if (clang::EvaluatedStmt* const value = variable->getEvaluatedStmt()) value->WasEvaluated = false;
    }
}

}  // namespace

void convert_on_chip_casts(const Program& program, const clang::FunctionDecl& function) {
    walk(function, [&](const clang::Stmt& part, const clang::Stmt* /*user*/) {
        if (const auto* const statement = llvm::dyn_cast<clang::DeclStmt>(&part)) forget_values(*statement);
        auto* const cast = llvm::dyn_cast<clang::ExplicitCastExpr>(const_cast<clang::Stmt*>(&part));
        if (cast == nullptr) return;
        if (cast->getCastKind() == clang::CK_IntegralToPointer && points_on_chip(cast->getType()))
            convert_to_pointer(program, *cast);
        if (cast->getCastKind() == clang::CK_PointerToIntegral && points_on_chip(cast->getSubExpr()->getType()))
            convert_to_integer(program, *cast);
    });
}

}  // namespace toprope::compiler::plugin
