#include "compiler/plugin/nodes.h"

namespace toprope::compiler::plugin {

using clang::Expr;

Expr* Nodes::cast(clang::CastKind kind, clang::QualType type, Expr* value) const {
    return clang::ImplicitCastExpr::Create(ast_, type, kind, value, nullptr, clang::VK_PRValue, {});
}

Expr* Nodes::literal(int64_t value) const {
    return clang::IntegerLiteral::Create(ast_, llvm::APInt(64, value, true), ast_.LongTy, where_);
}

Expr* Nodes::text(llvm::StringRef value) const {
    const clang::QualType type = ast_.getStringLiteralArrayType(ast_.CharTy, value.size());
    return loaded(clang::StringLiteral::Create(ast_, value, clang::StringLiteralKind::Ordinary, false, type, where_));
}

Expr* Nodes::variable(clang::ValueDecl& declared) const {
    declared.setIsUsed();
    return clang::DeclRefExpr::Create(ast_, {}, {}, &declared, false, where_, declared.getType().getNonReferenceType(),
                                      clang::VK_LValue);
}

Expr* Nodes::self(const clang::CXXMethodDecl& method) const {
    Expr* const pointer = clang::CXXThisExpr::Create(ast_, where_, method.getThisType(), true);
    return clang::UnaryOperator::Create(ast_, pointer, clang::UO_Deref, method.getThisType()->getPointeeType(),
                                        clang::VK_LValue, clang::OK_Ordinary, where_, false, {});
}

Expr* Nodes::member(Expr* object, llvm::StringRef name) const {
    clang::CXXRecordDecl* const type = object != nullptr ? object->getType()->getAsCXXRecordDecl() : nullptr;
    if (type == nullptr || !type->hasDefinition()) return nullptr;
    for (clang::FieldDecl* field : type->fields()) {
        if (field->getName() != name && !field->isAnonymousStructOrUnion()) continue;
        Expr* const part = clang::MemberExpr::Create(
            ast_, object, false, where_, {}, {}, field, clang::DeclAccessPair::make(field, clang::AS_public),
            {field->getDeclName(), where_}, nullptr, field->getType().getNonReferenceType(), clang::VK_LValue,
            clang::OK_Ordinary, clang::NOUR_None);
        if (Expr* const found = field->isAnonymousStructOrUnion() ? member(part, name) : part) return found;
    }
    if (auto* const shared = type->lookup(&ast_.Idents.get(name)).find_first<clang::VarDecl>())
        return variable(*shared);
    for (clang::CXXBaseSpecifier& base : type->bases()) {
        const clang::CXXCastPath path{&base};
        Expr* const part = clang::ImplicitCastExpr::Create(ast_, base.getType(), clang::CK_UncheckedDerivedToBase,
                                                           object, &path, clang::VK_LValue, {});
        if (Expr* const found = member(part, name)) return found;
    }
    return nullptr;
}

Expr* Nodes::loaded(Expr* object) const {
    const clang::QualType type = object->getType();
    if (type->isArrayType()) return cast(clang::CK_ArrayToPointerDecay, ast_.getArrayDecayedType(type), object);
    return object->isGLValue() ? cast(clang::CK_LValueToRValue, type.getUnqualifiedType(), object) : object;
}

Expr* Nodes::element(Expr* array, Expr* index) const {
    if (array == nullptr || !(array->getType()->isArrayType() || array->getType()->isPointerType())) return nullptr;
    Expr* const pointer = loaded(array);
    return new (ast_) clang::ArraySubscriptExpr(pointer, index, pointer->getType()->getPointeeType(), clang::VK_LValue,
                                                clang::OK_Ordinary, where_);
}

Expr* Nodes::number(Expr* object) const {
    if (object == nullptr) return nullptr;
    if (object->getType()->isIntegralOrEnumerationType()) return widened(loaded(object));
    if (object->getType()->isPointerType() || object->getType()->isArrayType())
        return cast(clang::CK_PointerToIntegral, ast_.LongTy, loaded(object));
    const clang::CXXRecordDecl* const type = object->getType()->getAsCXXRecordDecl();
    return type != nullptr && type->getName() == "Narrow" ? number(member(object, "value_")) : nullptr;
}

Expr* Nodes::binary(clang::BinaryOperatorKind operation, Expr* left, Expr* right) const {
    using Operator = clang::BinaryOperator;
    const bool is_logical = Operator::isLogicalOp(operation);
    const clang::QualType type = is_logical || Operator::isComparisonOp(operation) ? ast_.BoolTy : ast_.LongTy;
    if (operation == clang::BO_Div || operation == clang::BO_Rem) right = choice(right, right, literal(1));
    return widened(Operator::Create(ast_, is_logical ? truth(left) : left, is_logical ? truth(right) : right, operation,
                                    type, clang::VK_PRValue, clang::OK_Ordinary, where_, {}));
}

Expr* Nodes::choice(Expr* condition, Expr* yes, Expr* no) const {
    return new (ast_) clang::ConditionalOperator(truth(condition), where_, yes, where_, no, ast_.LongTy,
                                                 clang::VK_PRValue, clang::OK_Ordinary);
}

Expr* Nodes::call(llvm::StringRef name, llvm::ArrayRef<Expr*> arguments) const {
    auto* const function =
        ast_.getTranslationUnitDecl()->lookup(&ast_.Idents.get(name)).find_first<clang::FunctionDecl>();
    Expr* const pointer =
        cast(clang::CK_FunctionToPointerDecay, ast_.getPointerType(function->getType()), variable(*function));
    return clang::CallExpr::Create(ast_, pointer, arguments, function->getReturnType(), clang::VK_PRValue, where_, {});
}

clang::Stmt* Nodes::only_if(Expr* condition, clang::Stmt* then) const {
    return clang::IfStmt::Create(ast_, where_, clang::IfStatementKind::Ordinary, nullptr, nullptr, truth(condition),
                                 where_, where_, then);
}

clang::Stmt* Nodes::block(llvm::ArrayRef<clang::Stmt*> statements) const {
    return clang::CompoundStmt::Create(ast_, statements, {}, where_, where_);
}

}  // namespace toprope::compiler::plugin
