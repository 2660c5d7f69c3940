// Conversions that C++ and our signatures allow, and the vendor's do not.
#include "compiler/plugin/rules/checks.h"
#include "compiler/plugin/rules/spaces.h"

namespace toprope::compiler::plugin {
namespace {

// What the cast's operand or result points or refers to.
clang::QualType target_of(const clang::Expr& expression) {
    return expression.isGLValue() ? expression.getType() : expression.getType()->getPointeeType();
}

bool may_drop_space(const Spot& spot) {
    const auto is_forced = [](const clang::Stmt* cast) {
        return llvm::isa_and_nonnull<clang::CStyleCastExpr, clang::CXXFunctionalCastExpr>(cast);
    };
    if (is_forced(&spot.part) || (llvm::isa<clang::ImplicitCastExpr>(spot.part) && is_forced(spot.user))) return true;
    if (llvm::isa<clang::ExplicitCastExpr>(spot.part)) return false;
    const auto* operation = llvm::dyn_cast_or_null<clang::BinaryOperator>(spot.user);
    if (operation != nullptr && operation->isComparisonOp()) return true;
    const clang::FunctionDecl* callee = function_called_by(spot.user);
    return llvm::isa_and_nonnull<clang::AtomicExpr>(spot.user) ||
           (callee != nullptr && (callee->getBuiltinID() != 0 || !spot.program.is_users(*callee->getCanonicalDecl())));
}

void check_dropped_space(const Spot& spot, const clang::CastExpr& cast) {
    if (cast.isGLValue() != cast.getSubExpr()->isGLValue()) return;
    const clang::QualType from = target_of(*cast.getSubExpr());
    const clang::QualType to = target_of(cast);
    if (from.isNull() || to.isNull() || !from.hasAddressSpace() || to.hasAddressSpace() || may_drop_space(spot)) return;
    const Program& program = spot.program;
    const char* const qualifier = from.getAddressSpace() == kGlobalMemory ? "__gm__" : "__ubuf__";
    const clang::FunctionDecl* callee = function_called_by(spot.user);
    if (from->isRecordType() && llvm::isa_and_nonnull<clang::CXXMethodDecl>(callee) &&
        (callee->isImplicit() || llvm::isa<clang::MemberExpr>(spot.user))) {
        spot.report(
            Rule::AddressSpace,
            llvm::Twine("a structure in ") + qualifier +
                " memory cannot be copied whole, nor have its functions called",
            llvm::Twine("copy its members one by one, or give it a constructor from 'const ") + qualifier + " T&'");
    } else {
        spot.report(Rule::AddressSpace,
                    program.quoted(cast.getSubExpr()->getType()) + " does not convert to " +
                        program.quoted(cast.getType()) + (cast.isGLValue() ? " by reference" : ""),
                    llvm::Twine("write ") + qualifier + " in the type that takes it" +
                        (cast.isGLValue() ? ", or copy the value first" : ""));
    }
}

// The position, among the function's template parameters, of the T in a parameter of type Exactly<T>.
std::optional<unsigned> exact_type_of(const clang::ParmVarDecl& pattern, const Settings& settings) {
    const auto* alias = pattern.getType()->getAs<clang::TemplateSpecializationType>();
    const clang::TemplateDecl* name = alias != nullptr ? alias->getTemplateName().getAsTemplateDecl() : nullptr;
    if (name == nullptr) return std::nullopt;
    if (!is_named(*name, {"Exactly"}) && (settings.chip.has_registers || !is_named(*name, {"ExactlyUnlessFlexible"})))
        return std::nullopt;
    const auto* parameter = alias->template_arguments().front().getAsType()->getAs<clang::TemplateTypeParmType>();
    return parameter != nullptr ? std::optional(parameter->getIndex()) : std::nullopt;
}

// As C++ defines it for integers. A constant that does not fit is the machine's to report.
bool narrows(const clang::Expr& given, clang::QualType to, const clang::ASTContext& ast) {
    const clang::QualType from = given.getType();
    if (from->isRealFloatingType()) return true;
    if (!from->isIntegerType() || from->isEnumeralType() || given.refersToBitField() || is_constant(given, ast))
        return false;
    if (from->isSignedIntegerType() && !to->isSignedIntegerType()) return true;
    const unsigned sign_bit = to->isSignedIntegerType() && !from->isSignedIntegerType() ? 1 : 0;
    return ast.getIntWidth(from) + sign_bit > ast.getIntWidth(to);
}

}  // namespace

// clang checks the reference's integers by itself, but not those that we take as a toprope::Narrow.
void check_braces(const Spot& spot) {
    const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(&spot.part);
    if (made == nullptr || !made->isListInitialization()) return;
    for (const clang::Expr* argument : made->arguments()) {
        const auto* wrapper =
            llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(argument->getType()->getAsCXXRecordDecl());
        if (wrapper == nullptr || !is_named(*wrapper, {"Narrow"}) || argument->isDefaultArgument()) continue;
        const auto* conversion = llvm::dyn_cast<clang::CXXConstructExpr>(argument->IgnoreImplicit());
        if (conversion == nullptr) continue;
        const clang::Expr& given = *conversion->getArg(0)->IgnoreParenImpCasts();
        const clang::QualType to = wrapper->getTemplateArgs()[0].getAsType();
        if (!narrows(given, to, spot.program.ast())) continue;
        const std::string name = integer_name(to, spot.program.ast());
        Spot{spot.program, spot.function, given, &spot.part}.report(
            Rule::Narrowing,
            spot.program.quoted(given.getType().getUnqualifiedType()) + " cannot be narrowed to '" + name +
                "' in braces",
            "write static_cast<" + name + ">(...) around it");
    }
}

void check_address_spaces(const Spot& spot) {
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(&spot.part);
    if (cast != nullptr) check_dropped_space(spot, *cast);
    const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(&spot.part);
    const bool loads = cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue;
    if ((loads && is_on_cube(cast->getSubExpr()->getType())) ||
        (assignment != nullptr && assignment->isAssignmentOp() && is_on_cube(assignment->getLHS()->getType()))) {
        spot.report(Rule::AddressSpace, "the scalar unit cannot read or write the cube unit's memories",
                    "copy the data to global memory or to UB first");
    }
}

void check_scalar_argument(const Spot& spot) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(&spot.part);
    const auto* name =
        call != nullptr ? llvm::dyn_cast<clang::DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts()) : nullptr;
    const clang::FunctionDecl* callee = name != nullptr ? call->getDirectCallee() : nullptr;
    if (callee == nullptr || callee->getPrimaryTemplate() == nullptr || !spot.program.is_ours(*callee)) return;
    const clang::FunctionDecl& pattern = *callee->getPrimaryTemplate()->getTemplatedDecl();
    for (unsigned i = 0; i < std::min(call->getNumArgs(), pattern.getNumParams()); ++i) {
        const std::optional<unsigned> position = exact_type_of(*pattern.getParamDecl(i), spot.program.settings());
        if (!position || *position < name->getNumTemplateArgs() || call->getArg(i)->isDefaultArgument()) continue;
        const clang::QualType wanted = callee->getParamDecl(i)->getType().getCanonicalType().getUnqualifiedType();
        const clang::QualType given = call->getArg(i)->IgnoreUnlessSpelledInSource()->getType().getUnqualifiedType();
        if (spot.program.ast().hasSameType(wanted, given)) continue;
        const std::string type = wanted.getAsString(spot.program.ast().getPrintingPolicy());
        spot.report(Rule::ScalarType,
                    "the scalar of " + Program::quoted(*callee) + " is " + spot.program.quoted(given) +
                        ", and must have the tensor's type, '" + type + "'",
                    "write static_cast<" + type + ">(...) around it");
    }
}

}  // namespace toprope::compiler::plugin
