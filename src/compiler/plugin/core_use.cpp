// A kernel that does not say its kind of core gets it from the calls that it can reach, and the memories that they use.
#include "compiler/plugin/kernels.h"
#include "compiler/plugin/rules/spaces.h"
#include "toprope/abi/launch.h"

namespace toprope::compiler::plugin {
namespace {

class CoreUse {
public:
    explicit CoreUse(const Program& program) : program_(program) {}

    void add(const clang::FunctionDecl& function) {
        const bool is_users = program_.is_users(function);
        walk(function, [&](const clang::Stmt& part, const clang::Stmt* /*user*/) {
            const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&part);
            if (name != nullptr && is_named(*name->getDecl(), {"kHasCubeCode"}) && program_.is_ours(*name->getDecl()))
                use_.has_cube_work = true;
            if (!is_users) return;
            if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&part))
                add_call(call->getDirectCallee(), {call->getArgs(), call->getNumArgs()});
            if (const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(&part))
                add_call(made->getConstructor(), {made->getArgs(), made->getNumArgs()});
        });
    }

    std::string bytes() const {
        abi::KernelUse use = use_;
        use.keyed_count = static_cast<uint32_t>(keyed_.size());
        return std::string(reinterpret_cast<const char*>(&use), sizeof use)
            .append(reinterpret_cast<const char*>(keyed_.data()), keyed_.size() * sizeof(abi::KeyedKernelType));
    }

private:
    using Arguments = llvm::ArrayRef<const clang::Expr*>;

    void add_call(const clang::FunctionDecl* callee, Arguments arguments) {
        if (callee == nullptr || !program_.is_ours(*callee)) return;
        if (is_named(*callee, {"default_kernel_type", "keyed_kernel_type"}))
            return add_declaration(arguments.drop_back());
        // With this one, vector cores drive the cube core.
        use_.has_vector_work |= is_named(*callee, {"register_matmuls"});
        // A tensor that is placed by hand names no position.
        use_.has_vector_work |= program_.file_of(*callee).ends_with("/ascendc/elementwise.h");
        for (const clang::Expr* argument : arguments) {
            if (const clang::QualType target = argument->getType()->getPointeeType();
                !target.isNull() && is_on_chip(target))
                (is_on_cube(target) ? use_.has_cube_work : use_.has_vector_work) = true;
            if (!argument->getType()->isEnumeralType()) continue;
            if (const std::optional<uint64_t> value = constant_integer(*argument, program_.ast()))
                add_place(argument->getType(), *value);
        }
        // A queue that is made and never used needs no core.
        if (llvm::isa<clang::CXXConstructorDecl>(callee)) return;
        if (const clang::TemplateArgumentList* own = callee->getTemplateSpecializationArgs())
            add_places(own->asArray());
        if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(callee)) add_places(method->getParent());
    }

    // KERNEL_TASK_TYPE_DEFAULT(type), or KERNEL_TASK_TYPE(key, type).
    void add_declaration(Arguments arguments) {
        const std::optional<uint64_t> type = constant_integer(*arguments.back(), program_.ast());
        const std::optional<uint64_t> key = constant_integer(*arguments.front(), program_.ast());
        if (type && key && arguments.size() == 2)
            keyed_.push_back({*key, *type});
        else if (type && key && (use_.default_type == abi::KernelUse::kUndeclared || use_.default_type == *type))
            use_.default_type = static_cast<uint16_t>(*type);
        else
            use_.default_type = abi::KernelUse::kKnownWhenRunning;
    }

    void add_places(const clang::CXXRecordDecl* type) {
        const auto* instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type);
        // Every LocalTensor has a base that names UB, wherever it lies.
        if (instance != nullptr && !is_named(*instance, {"TensorBase"}) && seen_.insert(instance).second)
            add_places(instance->getTemplateArgs().asArray());
    }

    void add_places(llvm::ArrayRef<clang::TemplateArgument> arguments) {
        for (const clang::TemplateArgument& argument : arguments) {
            if (argument.getKind() == clang::TemplateArgument::Integral)
                add_place(argument.getIntegralType(), argument.getAsIntegral().getLimitedValue());
            else if (argument.getKind() == clang::TemplateArgument::Type)
                add_places(argument.getAsType().getNonReferenceType()->getAsCXXRecordDecl());
            else if (argument.getKind() == clang::TemplateArgument::Pack)
                add_places(argument.pack_elements());
        }
    }

    void add_place(clang::QualType type, uint64_t value) {
        const auto* places = llvm::dyn_cast_or_null<clang::EnumDecl>(type->getAsTagDecl());
        if (places == nullptr || !is_named(*places, {"TPosition", "Hardware", "Space"}) || !program_.is_ours(*places))
            return;
        for (const clang::EnumConstantDecl* place : places->enumerators()) {
            if (place->getInitVal().getLimitedValue() != value) continue;
            use_.has_cube_work |= is_named(*place, {"A1", "A2", "B1", "B2", "CO1", "L1", "L0A", "L0B", "L0C"});
            use_.has_vector_work |= is_named(*place, {"VECIN", "VECOUT", "VECCALC", "UB"});
        }
    }

    const Program& program_;
    abi::KernelUse use_;
    std::vector<abi::KeyedKernelType> keyed_;
    llvm::DenseSet<const clang::Decl*> seen_;
};

}  // namespace

std::string describe_core_use(const Program& program, CallGraph& graph, const clang::FunctionDecl& kernel) {
    Functions roots;
    roots.insert(&kernel);
    CoreUse use(program);
    for (const clang::FunctionDecl* function : graph.reachable_from(roots)) use.add(*function);
    return use.bytes();
}

}  // namespace toprope::compiler::plugin
