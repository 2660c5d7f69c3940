#include "compiler/plugin/program.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSwitch.h>

namespace toprope::compiler::plugin {
namespace {

unsigned marks_on(const clang::Decl& declaration) {
    unsigned marks = 0;
    for (const clang::Decl* one : declaration.redecls()) {
        for (const auto* attribute : one->specific_attrs<clang::SwiftAttrAttr>()) {
            marks |= llvm::StringSwitch<unsigned>(attribute->getAttribute())
                         .Case("global", kKernel)
                         .Case("aicore", kAiCore)
                         .Case("host", kHost)
                         .Case("simd_vf", kSimdEntry)
                         .Case("simd_callee", kSimdCallee)
                         .Case("simt_vf", kSimtEntry)
                         .Case("simt_callee", kSimtCallee)
                         .Case("callee", kAnyCallee)
                         .Case("generated", kGenerated)
                         .Case("launch_bounds", kBoundsThreads)
                         .Case("maxnreg", kBoundsRegisters)
                         .Default(0);
        }
    }
    return marks;
}

}  // namespace

bool has_mark(const clang::Decl& declaration, unsigned marks) {
    unsigned found = marks_on(declaration);
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
        if (const clang::FunctionDecl* pattern = function->getTemplateInstantiationPattern(false))
            found |= marks_on(*pattern);
    }
    return (found & marks) != 0;
}

bool is_lambda(const clang::FunctionDecl& function) {
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
    return method != nullptr && method->getParent()->isLambda();
}

bool follows_its_caller(const clang::FunctionDecl& function) {
    return function.isConstexpr() || function.isImplicit() || function.isDefaulted() || is_lambda(function);
}

const clang::FunctionDecl& outermost(const clang::FunctionDecl& function) {
    const clang::FunctionDecl* found = &function;
    while (is_lambda(*found) && llvm::isa_and_nonnull<clang::FunctionDecl>(found->getParentFunctionOrMethod()))
        found = llvm::cast<clang::FunctionDecl>(found->getParentFunctionOrMethod());
    return *found;
}

bool is_named(const clang::NamedDecl& declaration, std::initializer_list<llvm::StringRef> names) {
    return declaration.getIdentifier() != nullptr && llvm::is_contained(names, declaration.getName());
}

std::string integer_name(clang::QualType type, const clang::ASTContext& ast) {
    return (type->isSignedIntegerType() ? "int" : "uint") + std::to_string(ast.getIntWidth(type)) + "_t";
}

llvm::StringRef Program::file_of(const clang::Decl& declaration) const {
    const clang::PresumedLoc place = ast_.getSourceManager().getPresumedLoc(declaration.getLocation());
    return place.isValid() ? place.getFilename() : "<built-in>";
}

Origin Program::origin_of(const clang::Decl& declaration) const {
    return compiler::origin_of(file_of(declaration), settings_.toolkit);
}

std::string Program::quoted(clang::QualType type) const {
    const std::string written = type.getAsString(ast_.getPrintingPolicy());
    // A number's type is often the result of a template, which says less than the number's own name.
    const bool is_computed = type->isArithmeticType() && written.find('<') != std::string::npos;
    return "'" + (is_computed ? type.getCanonicalType().getAsString(ast_.getPrintingPolicy()) : written) + "'";
}

std::string Program::quoted(const clang::NamedDecl& declaration) { return "'" + declaration.getNameAsString() + "'"; }

void Program::report(Rule rule, const clang::FunctionDecl& within, clang::SourceLocation where, const llvm::Twine& what,
                     const llvm::Twine& remedy, const clang::NamedDecl* cause) {
    using Engine = clang::DiagnosticsEngine;
    Engine& engine = ast_.getDiagnostics();
    const Level level = settings_.rules[rule];
    if (level == Level::Off || (level == Level::Warning && engine.getIgnoreAllWarnings())) return;
    if (where.isInvalid()) where = within.getLocation();
    const clang::PresumedLoc place = ast_.getSourceManager().getPresumedLoc(where);
    // Such as a default argument of a library's function.
    if (compiler::origin_of(place.getFilename(), settings_.toolkit) != Origin::User) return;
    if (!reported_.emplace(rule, place.getFilename(), place.getLine()).second) return;

    engine.Report(where, engine.getCustomDiagID(level == Level::Error ? Engine::Error : Engine::Warning, "%0 [-W%1]"))
        << what.str() << llvm::StringRef(name_of(rule));
    const unsigned note = engine.getCustomDiagID(Engine::Note, "%0");
    if (cause != nullptr && is_users(*cause) && !cause->isImplicit())
        engine.Report(cause->getLocation(), note) << quoted(*cause) + " is declared here";
    if (const clang::FunctionDecl& outer = outermost(within); outer.getPointOfInstantiation().isValid()) {
        std::string name;
        llvm::raw_string_ostream stream(name);
        outer.getNameForDiagnostic(stream, ast_.getPrintingPolicy(), true);
        engine.Report(outer.getPointOfInstantiation(), note) << "in '" + name + "', which is used here";
    }
    engine.Report(note) << remedy.str();
}

}  // namespace toprope::compiler::plugin
