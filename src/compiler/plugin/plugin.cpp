// The plug-in that teaches clang what is left of Ascend C once its syntax has been rewritten.
#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "compiler/plugin/code/pipeline.h"
#include "compiler/plugin/kernels.h"
#include "compiler/plugin/on_chip_casts.h"
#include "compiler/plugin/reference/constraints.h"
#include "compiler/plugin/rules/checks.h"
#include "compiler/plugin/static_arguments.h"

namespace toprope::compiler::plugin {
namespace {

// clang gives SYCL's address spaces only to SYCL's device code, for which it would generate no exception handling.
// So the language is SYCL while clang parses, and C++ from when it hands on a declaration until its code is generated.
class Dialect {
public:
    void use_in(clang::LangOptions& language) {
        language_ = &language;
        language.SYCLIsDevice = true;
    }
    void leave_parser() { move(1); }
    void return_to_parser() { move(-1); }

private:
    void move(int step) {
        depth_ += step;
        if (language_ != nullptr) language_->SYCLIsDevice = depth_ == 0;
    }

    clang::LangOptions* language_ = nullptr;
    int depth_ = 0;
};

Dialect dialect;

class BeforeCodeGeneration : public clang::ASTConsumer {
public:
    BeforeCodeGeneration(clang::CompilerInstance& compiler, Settings settings)
        : compiler_(compiler), settings_(std::move(settings)), program_(compiler.getASTContext(), settings_) {
        compiler.getFrontendOpts().SkipFunctionBodies = settings_.side != Side::Both && !settings_.keeps_host_code;
        compiler.getCodeGenOpts().PassBuilderCallbacks.push_back(passes_for(linkage_, settings_));
    }

    void Initialize(clang::ASTContext& /*ast*/) override {
        if (settings_.has_address_spaces) dialect.use_in(compiler_.getLangOpts());
    }

    bool shouldSkipFunctionBody(clang::Decl* declaration) override {
        const clang::FunctionDecl* function = declaration->getAsFunction();
        if (function == nullptr || !program_.is_users(*function) || has_mark(*function, kKernel | kGenerated))
            return false;
        const bool is_on_device = has_mark(*function, kOnDevice);
        return settings_.side == Side::Host ? is_on_device && !has_mark(*function, kHost) : !is_on_device;
    }

    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        dialect.leave_parser();
        for (clang::Decl* declaration : group) {
            if (settings_.is_ascend_c) collect(*declaration);
        }
        return true;
    }

    void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* /*variable*/) override { dialect.leave_parser(); }

    void HandleTranslationUnit(clang::ASTContext& ast) override {
        dialect.leave_parser();
        if (ast.getDiagnostics().hasErrorOccurred()) return;
        CallGraph graph;
        const bool has_host_code = settings_.side == Side::Host || settings_.side == Side::Both;
        const bool has_rules = !settings_.rules.are_all_off();
        if (has_rules && has_host_code) check_host_code(program_, defined_);
        if (has_rules && settings_.side != Side::Host) check_device_code(program_, graph, defined_);
        for (const clang::FunctionDecl* kernel : kernels_)
            linkage_->kernels.push_back({signature_of(program_, *kernel), describe_core_use(program_, graph, *kernel)});
        if (!has_host_code) list_device_symbols(graph);
        // These are generated last: the inline functions, the lambdas, and what a precompiled header holds.
        for (const clang::FunctionDecl* function : graph.reachable_from(defined_)) {
            if (!defined_.contains(function)) convert_casts_in(*function);
            hoist_static_arguments(*function, compiler_.getASTConsumer());
        }
        if (settings_.side != Side::Host && settings_.hooks != Hooks::Never)
            add_constraint_tests(program_, graph, defined_);
        if (!settings_.instances_file.empty()) write_instances();
    }

private:
    void collect(clang::Decl& declaration) {
        if (!program_.is_users(declaration) || declaration.isTemplated()) return;
        if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
            if (!function->doesThisDeclarationHaveABody() || !defined_.insert(function)) return;
            if (has_mark(*function, kKernel)) add_kernel(*function);
            convert_casts_in(*function);
        } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(declaration)) {
            for (clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration).decls()) collect(*inner);
        }
    }

    void convert_casts_in(const clang::FunctionDecl& function) const {
        if (settings_.side != Side::Host && settings_.has_address_spaces && program_.is_users(function) &&
            !program_.ast().getDiagnostics().hasErrorOccurred())
            convert_on_chip_casts(program_, function);
    }

    void add_kernel(clang::FunctionDecl& kernel) {
        clang::ASTContext& ast = program_.ast();
        kernel.dropAttr<clang::SectionAttr>();
        kernel.addAttr(
            clang::SectionAttr::CreateImplicit(ast, std::string(kKernelSection) + std::to_string(kernels_.size())));
        // Its launch is in another pass.
        if (settings_.side == Side::Device || settings_.side == Side::Cube)
            kernel.addAttr(clang::UsedAttr::CreateImplicit(ast));
        kernels_.insert(&kernel);
    }

    void list_device_symbols(CallGraph& graph) {
        Functions roots;
        for (const clang::FunctionDecl* function : defined_) {
            if (has_mark(*function, kOnDevice)) roots.insert(function);
        }
        clang::ASTNameGenerator symbols(program_.ast());
        for (const clang::FunctionDecl* function : graph.reachable_from(roots)) {
            list_made_constants(*function, symbols);
            if (!has_mark(*function, kOnDevice) || has_mark(*function, kKernel) || !function->isExternallyVisible())
                continue;
            if (function->hasBody() &&
                clang::isDiscardableGVALinkage(program_.ast().GetGVALinkageForFunction(function)))
                continue;
            linkage_->device_symbols.insert(symbols.getName(function));
            for (const std::string& symbol : symbols.getAllManglings(function)) linkage_->device_symbols.insert(symbol);
        }
    }

    void list_made_constants(const clang::FunctionDecl& function, clang::ASTNameGenerator& symbols) {
        if (!program_.is_users(function)) return;
        walk(function, [&](const clang::Stmt& part, const clang::Stmt* /*user*/) {
            const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(&part);
            const auto* const member = llvm::dyn_cast<clang::MemberExpr>(&part);
            const auto* const variable =
                llvm::dyn_cast_or_null<clang::VarDecl>(name != nullptr     ? name->getDecl()
                                                       : member != nullptr ? member->getMemberDecl()
                                                                           : nullptr);
            if (variable == nullptr || !variable->isFileVarDecl() || !variable->getType().isConstant(program_.ast()))
                return;
            const clang::VarDecl* const initialised = variable->getInitializingDeclaration();
            if (initialised != nullptr && initialised->hasInit() && !initialised->hasConstantInitialization())
                linkage_->made_constants.insert(symbols.getName(initialised));
        });
    }

    void write_instances() {
        std::error_code error;
        llvm::raw_fd_ostream(settings_.instances_file, error) << request_instances(program_, kernels_);
    }

    clang::CompilerInstance& compiler_;
    Settings settings_;
    Program program_;
    Functions defined_;
    Functions kernels_;
    std::shared_ptr<Linkage> linkage_ = std::make_shared<Linkage>();
};

class AfterCodeGeneration : public clang::ASTConsumer {
public:
    bool HandleTopLevelDecl(clang::DeclGroupRef /*group*/) override {
        dialect.return_to_parser();
        return true;
    }
    void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* /*variable*/) override { dialect.return_to_parser(); }
};

void read_setting(Settings& settings, llvm::StringRef name, llvm::StringRef value) {
    uint64_t number = 0;
    value.getAsInteger(10, number);
    if (name == "ascend_c") settings.is_ascend_c = number != 0;
    if (name == "side") settings.side = static_cast<Side>(value.front());
    if (name == "hooks") settings.hooks = static_cast<Hooks>(value.front());
    if (name == "counts") settings.counts = number != 0;
    if (name == "chip") settings.chip = abi::chip_table::numbered(static_cast<int>(number));
    if (name == "address_spaces") settings.has_address_spaces = number != 0;
    if (name == "threads") settings.kernels_are_threads = number != 0;
    if (name == "host_code") settings.keeps_host_code = number != 0;
    if (name == "frame") settings.most_frame_bytes = number;
    if (name == "toolkit") settings.toolkit = value;
    if (name == "unit") settings.unit = value;
    if (name == "instances") settings.instances_file = value;
    for (size_t i = 0; name == "rules" && i < value.size(); ++i)
        settings.rules[static_cast<Rule>(i)] = static_cast<Level>(value[i]);
}

class FirstAction : public clang::PluginASTAction {
protected:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                          llvm::StringRef /*file*/) override {
        return std::make_unique<BeforeCodeGeneration>(compiler, settings_);
    }

    bool ParseArgs(const clang::CompilerInstance& /*compiler*/, const std::vector<std::string>& arguments) override {
        for (const llvm::StringRef argument : arguments)
            read_setting(settings_, argument.split('=').first, argument.split('=').second);
        return true;
    }

    ActionType getActionType() override { return AddBeforeMainAction; }

private:
    Settings settings_;
};

class LastAction : public clang::PluginASTAction {
protected:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                          llvm::StringRef /*file*/) override {
        return std::make_unique<AfterCodeGeneration>();
    }
    bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                   const std::vector<std::string>& /*arguments*/) override {
        return true;
    }
    ActionType getActionType() override { return AddAfterMainAction; }
};

const clang::FrontendPluginRegistry::Add<FirstAction> kFirst("toprope", "Ascend C");
const clang::FrontendPluginRegistry::Add<LastAction> kLast("toprope_last", "Ascend C");

}  // namespace
}  // namespace toprope::compiler::plugin
