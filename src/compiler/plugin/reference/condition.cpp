#include "compiler/plugin/reference/condition.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace toprope::compiler::plugin {
namespace {

using clang::Expr;

struct Operator {
    llvm::StringRef token;
    clang::BinaryOperatorKind kind;
    size_t rank;
};
// Each stands before those that it starts with. `&` binds more tightly than a comparison.
constexpr std::array<Operator, 16> kOperators{{
    {"||", clang::BO_LOr, 0},
    {"&&", clang::BO_LAnd, 1},
    {"<<", clang::BO_Shl, 4},
    {">>", clang::BO_Shr, 4},
    {"==", clang::BO_EQ, 2},
    {"!=", clang::BO_NE, 2},
    {"<=", clang::BO_LE, 2},
    {">=", clang::BO_GE, 2},
    {"<", clang::BO_LT, 2},
    {">", clang::BO_GT, 2},
    {"&", clang::BO_And, 3},
    {"+", clang::BO_Add, 5},
    {"-", clang::BO_Sub, 5},
    {"*", clang::BO_Mul, 6},
    {"/", clang::BO_Div, 6},
    {"%", clang::BO_Rem, 6},
}};

constexpr std::array<llvm::StringRef, 9> kProperties{"has", "is",    "is_local", "is_global", "bits",
                                                     "at",  "bytes", "size",     "position"};

}  // namespace

Condition::Condition(const Nodes& nodes, clang::FunctionDecl& function, llvm::StringRef text)
    : nodes_(nodes), function_(function), rest_(text.trim()), whole_(operation()) {
    is_malformed_ |= !rest_.empty();
}

bool Condition::take(llvm::StringRef token) {
    const bool is_next = rest_.consume_front(token);
    rest_ = rest_.ltrim();
    return is_next;
}

llvm::StringRef Condition::word() {
    const llvm::StringRef found = rest_.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
    is_malformed_ |= found.empty();
    take(found);
    return found;
}

Expr* Condition::bound(Expr* value) {
    is_bound_ &= value != nullptr;
    return value != nullptr ? value : nodes_.literal(0);
}

Expr* Condition::operation(size_t lowest_rank) {
    Expr* left = value();
    while (true) {
        const auto* next = llvm::find_if(kOperators, [&](const Operator& one) { return rest_.starts_with(one.token); });
        if (next == kOperators.end() || next->rank < lowest_rank) return left;
        take(next->token);
        left = nodes_.binary(next->kind, left, operation(next->rank + 1));
    }
}

Expr* Condition::value() {
    if (take("!")) return nodes_.negation(value());
    if (take("-")) return nodes_.binary(clang::BO_Sub, nodes_.literal(0), value());
    if (take("(")) {
        Expr* const inner = operation();
        expect(")");
        return inner;
    }
    const llvm::StringRef name = word();
    int64_t number = 0;
    return name.getAsInteger(0, number) ? named_value(name) : nodes_.literal(number);
}

Expr* Condition::named_value(llvm::StringRef name) {
    const auto written = [&] { return llvm::StringRef(name.begin(), rest_.begin() - name.begin()).trim(); };
    if (!take("(")) {
        for (const clang::EnumDecl* enumeration : llvm::reverse(enumerations_)) {
            for (const clang::EnumConstantDecl* constant : enumeration->enumerators()) {
                if (constant->getName() == name) return nodes_.literal(constant->getInitVal().getExtValue());
            }
        }
        const Operand found = operand(name);
        Expr* const number = bound(nodes_.number(found.object));
        if (!is_bound_ || found.type->isBooleanType() || found.type->isPointerType()) return number;
        if (const auto* enumeration = found.type->getAs<clang::EnumType>())
            enumerations_.push_back(enumeration->getDecl());
        else
            shown_.insert({written(), number});
        return number;
    }
    if (llvm::is_contained(kProperties, name)) {
        Expr* const result = bound(property(name, operand(word())));
        expect(")");
        if (name == "bytes" || name == "size") shown_.insert({written(), result});
        return result;
    }
    llvm::SmallVector<Expr*> arguments{operation()};
    while (take(",")) arguments.push_back(operation());
    expect(")");
    return formula(name, arguments);
}

Operand Condition::operand(llvm::StringRef name) {
    Operand found = operand_named(nodes_, function_, name);
    while (rest_.starts_with(".") || rest_.starts_with("[")) {
        if (take(".")) {
            found = nodes_.member(found.object, word());
        } else {
            take("[");
            found = nodes_.element(found.object, operation());
            expect("]");
        }
    }
    return found;
}

Expr* Condition::property(llvm::StringRef name, const Operand& of) {
    clang::ASTContext& ast = nodes_.ast();
    const auto fact = [&](bool holds) { return nodes_.literal(holds ? 1 : 0); };
    bool is_listed = false;
    while (name == "is" && take(",")) {
        const llvm::StringRef type = word();
        is_listed |= of && is_type_named(ast, of.element_type(), type);
    }
    if (name == "has") return fact(static_cast<bool>(of));
    if (!of) return nullptr;
    if (name == "is") return fact(is_listed);
    if (name == "is_local") return fact(of.is_a("LocalTensor"));
    if (name == "is_global") return fact(of.is_a("GlobalTensor"));
    Expr* const bits = nodes_.literal(bits_of(ast, of.element_type()));
    if (name == "bits") return bits;
    if (name == "at")
        return nodes_.number(of.type->isPointerType() || of.type->isArrayType()
                                 ? of.object
                                 : nodes_.member(nodes_.member(of.object, "ref_"), "data"));
    if (name == "position") {
        Expr* const position = nodes_.member(of.object, "position_");
        if (position != nullptr) enumerations_.push_back(position->getType()->castAs<clang::EnumType>()->getDecl());
        return nodes_.number(position);
    }
    Expr* const bytes = nodes_.number(nodes_.member(of.object, "bytes_"));
    if (name == "bytes") return bytes;
    if (bytes == nullptr) return nodes_.number(nodes_.member(of.object, "size_"));
    return nodes_.binary(clang::BO_Div, nodes_.binary(clang::BO_Mul, bytes, nodes_.literal(8)), bits);
}

Expr* Condition::formula(llvm::StringRef name, llvm::ArrayRef<Expr*> of) {
    using enum clang::BinaryOperatorKind;
    const auto make = [&](clang::BinaryOperatorKind kind, Expr* left, Expr* right) {
        return nodes_.binary(kind, left, right);
    };
    const auto is = [&](llvm::StringRef wanted, size_t count) { return name == wanted && of.size() == count; };
    if (is("between", 3)) return make(BO_LAnd, make(BO_GE, of[0], of[1]), make(BO_LE, of[0], of[2]));
    if (is("min", 2) || is("max", 2))
        return nodes_.choice(make(name == "min" ? BO_LT : BO_GT, of[0], of[1]), of[0], of[1]);
    if (is("ceil_div", 2)) return make(BO_Div, make(BO_Sub, make(BO_Add, of[0], of[1]), nodes_.literal(1)), of[1]);
    if (is("if", 3)) return nodes_.choice(of[0], of[1], of[2]);
    if (is("apart", 4)) {
        Expr* const first_ends = make(BO_LE, make(BO_Add, of[0], of[1]), of[2]);
        Expr* const second_ends = make(BO_LE, make(BO_Add, of[2], of[3]), of[0]);
        return make(BO_LOr, make(BO_LOr, first_ends, second_ends), nodes_.negation(make(BO_LAnd, of[1], of[3])));
    }
    is_malformed_ |= name != "one_of";
    Expr* is_listed = nodes_.literal(0);
    for (Expr* const choice : of.drop_front()) is_listed = make(BO_LOr, is_listed, make(BO_EQ, of[0], choice));
    return is_listed;
}

}  // namespace toprope::compiler::plugin
