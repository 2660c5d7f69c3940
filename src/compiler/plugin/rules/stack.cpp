// A core's stack is small, and its depth must be known as the kernel compiles.
#include "compiler/plugin/rules/checks.h"

namespace toprope::compiler::plugin {
namespace {

// Our classes do not have the sizes of the vendor's, so they count as nothing.
uint64_t least_bytes_of(const Program& program, clang::QualType type) {
    if (const clang::ConstantArrayType* array = program.ast().getAsConstantArrayType(type))
        return array->getZExtSize() * least_bytes_of(program, array->getElementType());
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr || (program.is_ours(*record) && is_named(*record, {"bfloat16_t"})))
        return type->isScalarType() || record != nullptr
                   ? static_cast<uint64_t>(program.ast().getTypeSizeInChars(type).getQuantity())
                   : 0;
    if (program.is_ours(*record)) return 0;
    uint64_t bytes = 0;
    for (const clang::CXXBaseSpecifier& base : record->bases()) bytes += least_bytes_of(program, base.getType());
    for (const clang::FieldDecl* member : record->fields()) {
        const uint64_t own = member->isBitField() ? 0 : least_bytes_of(program, member->getType());
        bytes = record->isUnion() ? std::max(bytes, own) : bytes + own;
    }
    return bytes;
}

class Frame {
public:
    explicit Frame(const Program& program) : program_(program) {}

    // Scopes that follow one another share their room.
    uint64_t bytes_of(const clang::Stmt& scope) {
        uint64_t own = 0;
        uint64_t deepest = 0;
        for (const clang::Stmt* part : parts_of(scope, program_.ast())) {
            if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(part)) {
                for (const clang::Decl* declaration : declarations->decls()) own += add(*declaration);
            } else if (!llvm::isa<clang::Expr>(part)) {
                deepest = std::max(deepest, own + bytes_of(*part));
            }
        }
        return std::max(own, deepest);
    }

    const clang::VarDecl& largest() const { return *largest_; }

private:
    uint64_t add(const clang::Decl& declaration) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
        if (variable == nullptr || !variable->hasLocalStorage() || !variable->isUsed(false) ||
            variable->getType().isConstant(program_.ast()))
            return 0;
        const uint64_t bytes = least_bytes_of(program_, variable->getType());
        if (bytes >= largest_bytes_) std::tie(largest_, largest_bytes_) = std::pair(variable, bytes);
        return bytes;
    }

    const Program& program_;
    const clang::VarDecl* largest_ = nullptr;
    uint64_t largest_bytes_ = 0;
};

class CycleFinder {
public:
    CycleFinder(Program& program, CallGraph& graph) : program_(program), graph_(graph) {}

    void search(const clang::FunctionDecl& function) {
        if (!is_open_.try_emplace(&function, true).second) return;
        for (const CallGraph::Edge& edge : graph_.edges_of(function)) {
            // A shipped SIMT sample recurses.
            if (!program_.is_users(*edge.callee) || has_mark(*edge.callee, kKernel) ||
                runs_in_threads(program_, *edge.callee))
                continue;
            if (is_open_.lookup(edge.callee)) {
                program_.report(
                    Rule::Recursion, function, edge.where,
                    "device code cannot recurse, and this calls " + Program::quoted(*edge.callee) + " again",
                    "write a loop, or recurse over a template argument");
            }
            search(*edge.callee);
        }
        is_open_[&function] = false;
    }

private:
    Program& program_;
    CallGraph& graph_;
    llvm::DenseMap<const clang::FunctionDecl*, bool> is_open_;
};

}  // namespace

void check_frame(Program& program, const clang::FunctionDecl& function) {
    Frame frame(program);
    const uint64_t bytes = frame.bytes_of(*function.getBody());
    const uint64_t most = program.settings().most_frame_bytes;
    if (most == 0 || bytes <= most) return;
    program.report(Rule::StackFrame, function, frame.largest().getLocation(),
                   "the variables of " + Program::quoted(function) + " take " + llvm::Twine(bytes) +
                       " bytes of stack, and a function has " + llvm::Twine(most),
                   "keep " + Program::quoted(frame.largest()) + " in UB, as a tensor");
}

void check_recursion(Program& program, CallGraph& graph, const Functions& emitted) {
    CycleFinder finder(program, graph);
    for (const clang::FunctionDecl* function : emitted) {
        if (program.is_users(*function)) finder.search(*function);
    }
}

}  // namespace toprope::compiler::plugin
