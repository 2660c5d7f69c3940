#include "compiler/plugin/static_arguments.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/Support/xxhash.h>

#include <string>

namespace toprope::compiler::plugin {
namespace {

void hoist_each(llvm::ArrayRef<clang::TemplateArgument> arguments, clang::ASTConsumer& generator) {
    for (const clang::TemplateArgument& argument : arguments) {
        if (argument.getKind() == clang::TemplateArgument::Pack) hoist_each(argument.pack_elements(), generator);
        if (argument.getKind() != clang::TemplateArgument::Declaration) continue;
        auto* const variable = llvm::dyn_cast<clang::VarDecl>(argument.getAsDecl());
        if (variable == nullptr || !variable->isStaticLocal() || !variable->isTemplated()) continue;
        clang::ASTContext& ast = variable->getASTContext();
        const uint64_t place = llvm::xxh3_64bits(variable->getLocation().printToString(ast.getSourceManager()));
        variable->setDeclName(&ast.Idents.get(variable->getNameAsString() + '_' + std::to_string(place)));
        variable->setDeclContext(ast.getTranslationUnitDecl());
        variable->setLexicalDeclContext(ast.getTranslationUnitDecl());
        generator.HandleTopLevelDecl(clang::DeclGroupRef(variable));
    }
}

}  // namespace

void hoist_static_arguments(const clang::FunctionDecl& function, clang::ASTConsumer& generator) {
    for (const clang::DeclContext* scope = &function; scope != nullptr; scope = scope->getParent()) {
        if (const auto* type = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope))
            hoist_each(type->getTemplateArgs().asArray(), generator);
        const auto* const outer = llvm::dyn_cast<clang::FunctionDecl>(scope);
        if (outer != nullptr && outer->getTemplateSpecializationArgs() != nullptr)
            hoist_each(outer->getTemplateSpecializationArgs()->asArray(), generator);
    }
}

}  // namespace toprope::compiler::plugin
