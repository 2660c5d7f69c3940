// What a chip cannot compute on scalars. Constants are the compiler's work, and always pass.
#include "compiler/plugin/rules/checks.h"

namespace toprope::compiler::plugin {
namespace {

bool is_double(clang::QualType type) {
    return type->isSpecificBuiltinType(clang::BuiltinType::Double) ||
           type->isSpecificBuiltinType(clang::BuiltinType::LongDouble);
}

// As against a float that a literal such as 0.5 has promoted, which programs for the chip are full of.
bool holds_double(const clang::Expr& operand, const clang::ASTContext& ast) {
    const clang::Expr& value = *operand.IgnoreParenImpCasts();
    if (!is_double(value.getType()) || is_constant(value, ast)) return false;
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&value);
    if (unary != nullptr) return unary->getOpcode() == clang::UO_Deref;
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&value))
        return call->getDirectCallee() == nullptr || !is_named(*call->getDirectCallee(), {"sqrt", "abs", "min", "max"});
    return !llvm::isa<clang::BinaryOperator, clang::ConditionalOperator>(value);
}

bool is_unsigned_number(clang::QualType type) {
    return type->isUnsignedIntegerType() && !type->isBooleanType() && !type->isEnumeralType();
}

void refuse_double(const Spot& spot) {
    spot.report(Rule::Double, "this chip's scalar unit cannot compute in double",
                "use float, or compute the value on the host");
}

void refuse_half(const Spot& spot) {
    spot.report(Rule::HalfArithmetic, "this chip's scalar unit cannot compute in half",
                "cast each operand to float, and the result back to half");
}

void check_conversion(const Spot& spot, clang::QualType from, clang::QualType to) {
    if ((is_unsigned_number(from) && to->isRealFloatingType()) ||
        (from->isRealFloatingType() && is_unsigned_number(to))) {
        spot.report(Rule::UnsignedCast,
                    "device code for this chip cannot cast " + spot.program.quoted(from.getUnqualifiedType()) + " to " +
                        spot.program.quoted(to.getUnqualifiedType()),
                    "go through a signed integer, as in static_cast<float>(static_cast<int32_t>(n))");
    }
}

void check_cast(const Spot& spot, const clang::CastExpr& cast) {
    const clang::ASTContext& ast = spot.program.ast();
    const clang::Expr& operand = *cast.getSubExpr();
    const clang::CastKind kind = cast.getCastKind();
    if (kind != clang::CK_FloatingCast && kind != clang::CK_IntegralToFloating && kind != clang::CK_FloatingToIntegral)
        return;
    if (is_constant(operand, ast)) return;
    const bool is_written =
        llvm::isa<clang::ExplicitCastExpr>(cast) || llvm::cast<clang::ImplicitCastExpr>(cast).isPartOfExplicitCast();
    if ((is_written && is_double(cast.getType())) || (is_double(operand.getType()) && holds_double(operand, ast)))
        refuse_double(spot);
    // Shipped kernels convert implicitly, as in 1.0f / length.
    if (is_written) check_conversion(spot, operand.getType(), cast.getType());
}

void check_operation(const Spot& spot, const clang::BinaryOperator& operation) {
    const clang::ASTContext& ast = spot.program.ast();
    const bool computes = operation.isAdditiveOp() || operation.isMultiplicativeOp() || operation.isComparisonOp() ||
                          operation.isCompoundAssignmentOp();
    const clang::Expr& left = *operation.getLHS();
    const clang::Expr& right = *operation.getRHS();
    if (!computes || !right.getType()->isRealFloatingType() || is_constant(operation, ast)) return;
    if (holds_double(left, ast) || holds_double(right, ast)) refuse_double(spot);
    if (left.getType()->isFloat16Type() && right.getType()->isFloat16Type()) refuse_half(spot);
}

}  // namespace

void check_arithmetic(const Spot& spot) {
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&spot.part)) check_cast(spot, *cast);
    if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(&spot.part)) check_operation(spot, *operation);
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&spot.part);
    if (unary != nullptr && (unary->getOpcode() == clang::UO_Minus || unary->isIncrementDecrementOp()) &&
        unary->getType()->isRealFloatingType() && !is_constant(*unary, spot.program.ast())) {
        if (unary->getType()->isFloat16Type()) refuse_half(spot);
        if (holds_double(*unary->getSubExpr(), spot.program.ast())) refuse_double(spot);
    }
}

const clang::CXXRecordDecl* narrow_number_converted_by(const Program& program, const clang::Stmt& part) {
    const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function_named_by(part));
    if (method == nullptr || !program.is_ours(*method)) return nullptr;
    const bool converts = llvm::isa<clang::CXXConversionDecl>(method) ||
                          (llvm::isa<clang::CXXConstructorDecl>(method) && method->getNumParams() == 1 &&
                           method->getParamDecl(0)->getType()->isArithmeticType());
    const llvm::StringRef file = program.file_of(*method);
    return converts && (file.ends_with("/numbers.h") || file.ends_with("/small_floats.h")) ? method->getParent()
                                                                                           : nullptr;
}

void check_float8_arithmetic(const Spot& spot) {
    const auto* conversion = llvm::dyn_cast<clang::CXXMemberCallExpr>(&spot.part);
    const auto* operation = llvm::dyn_cast_or_null<clang::BinaryOperator>(spot.user);
    const bool is_operand = operation != nullptr ? operation->getOpcode() != clang::BO_Assign && !operation->isCommaOp()
                                                 : llvm::isa_and_nonnull<clang::UnaryOperator>(spot.user);
    const clang::CXXRecordDecl* type = conversion != nullptr && is_operand
                                           ? narrow_number_converted_by(spot.program, *conversion->getCallee())
                                           : nullptr;
    if (type == nullptr || !is_named(*type, {"SmallFloat"})) return;
    spot.report(Rule::Float8Arithmetic, "an 8-bit float has no operators", "convert it to float or to half first");
}

void check_bfloat16_cast(const Spot& spot) {
    const clang::CXXRecordDecl* type = narrow_number_converted_by(spot.program, spot.part);
    if (type == nullptr || !is_named(*type, {"bfloat16_t"})) return;
    spot.report(Rule::Bfloat16Cast, "this chip's scalar unit cannot convert to or from bfloat16_t, nor compute in it",
                "call AscendC::ToFloat or AscendC::ToBfloat16");
}

}  // namespace toprope::compiler::plugin
