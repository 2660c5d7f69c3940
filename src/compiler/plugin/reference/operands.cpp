#include "compiler/plugin/reference/operands.h"

#include <clang/AST/DeclTemplate.h>

#include "compiler/plugin/program.h"

namespace toprope::compiler::plugin {
namespace {

const clang::ClassTemplateSpecializationDecl* instance_of(clang::QualType type) {
    return llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
}

Operand template_argument(const Nodes& nodes, const clang::TemplateParameterList& parameters,
                          llvm::ArrayRef<clang::TemplateArgument> arguments, llvm::StringRef name) {
    for (const auto& [parameter, argument] : llvm::zip(parameters, arguments)) {
        if (parameter->getName() != name) continue;
        if (argument.getKind() == clang::TemplateArgument::Type) return Operand(argument.getAsType());
        if (argument.getKind() == clang::TemplateArgument::Declaration) return nodes.variable(*argument.getAsDecl());
        if (argument.getKind() != clang::TemplateArgument::Integral) continue;
        Operand constant = nodes.literal(argument.getAsIntegral().extOrTrunc(64).getSExtValue());
        constant.type = argument.getIntegralType();
        return constant;
    }
    return {};
}

}  // namespace

bool Operand::is_a(llvm::StringRef class_name) const {
    const clang::CXXRecordDecl* const record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    return record != nullptr && record->getName() == class_name;
}

clang::QualType Operand::element_type() const {
    if (type->isPointerType()) return type->getPointeeType();
    const auto* instance = instance_of(type);
    if (instance == nullptr || !instance->getName().ends_with("Tensor")) return type;
    // A TensorTrait stands for its element type.
    const auto* trait = instance_of(instance->getTemplateArgs()[0].getAsType());
    return (trait != nullptr && trait->getName() == "TensorTrait" ? trait : instance)->getTemplateArgs()[0].getAsType();
}

Operand operand_named(const Nodes& nodes, clang::FunctionDecl& function, llvm::StringRef name) {
    const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
    if (name == "this") return method != nullptr && method->isInstance() ? nodes.self(*method) : nullptr;
    for (clang::ParmVarDecl* parameter : function.parameters()) {
        if (parameter->getName() == name || Operand(parameter->getType().getNonReferenceType()).is_a(name))
            return nodes.variable(*parameter);
    }
    if (const clang::FunctionTemplateDecl* pattern = function.getPrimaryTemplate()) {
        if (const Operand found = template_argument(nodes, *pattern->getTemplateParameters(),
                                                    function.getTemplateSpecializationArgs()->asArray(), name))
            return found;
    }
    const auto* const owner = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(function.getParent());
    if (owner == nullptr) return {};
    return template_argument(nodes, *owner->getSpecializedTemplate()->getTemplateParameters(),
                             owner->getTemplateArgs().asArray(), name);
}

bool is_type_named(clang::ASTContext& ast, clang::QualType type, llvm::StringRef name) {
    const clang::QualType plain(type.getCanonicalType().getTypePtr(), 0);
    if (plain->isIntegralType(ast) && !plain->isBooleanType()) return name == integer_name(plain, ast);
    if (plain->isBuiltinType() && plain.getAsString(ast.getPrintingPolicy()) == name) return true;
    const clang::DeclContext* const global = ast.getTranslationUnitDecl();
    const clang::DeclContext* const ours =
        global->lookup(&ast.Idents.get("AscendC")).find_first<clang::NamespaceDecl>();
    for (const clang::DeclContext* scope : {global, ours}) {
        if (scope == nullptr) continue;
        for (clang::NamedDecl* found : scope->lookup(&ast.Idents.get(name))) {
            const auto* const declared = llvm::dyn_cast<clang::TypeDecl>(found->getUnderlyingDecl());
            if (declared != nullptr && ast.hasSameType(ast.getTypeDeclType(declared), plain)) return true;
        }
    }
    return false;
}

int64_t bits_of(clang::ASTContext& ast, clang::QualType element) {
    for (const char* name : {"int4b_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t"}) {
        if (is_type_named(ast, element, name)) return 4;
    }
    return element->isIncompleteType() ? 8 : static_cast<int64_t>(ast.getTypeSize(element));
}

}  // namespace toprope::compiler::plugin
