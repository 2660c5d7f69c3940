// How one pass names a kernel to another.
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "compiler/plugin/kernels.h"

namespace toprope::compiler::plugin {
namespace {

clang::PrintingPolicy as_source(const Program& program) {
    clang::PrintingPolicy policy = program.ast().getPrintingPolicy();
    policy.FullyQualifiedName = true;
    policy.PrintCanonicalTypes = true;
    policy.SuppressUnwrittenScope = true;
    policy.AlwaysIncludeTypeForTemplateArgument = true;
    policy.UsePreferredNames = false;
    return policy;
}

std::string full_name_of(const Program& program, const clang::FunctionDecl& kernel) {
    std::string name;
    llvm::raw_string_ostream stream(name);
    kernel.getNameForDiagnostic(stream, as_source(program), true);
    return name;
}

bool can_be_named(llvm::ArrayRef<clang::TemplateArgument> arguments);

bool can_be_named(const clang::NamedDecl* declaration) {
    if (declaration == nullptr) return true;
    const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
    const clang::AccessSpecifier access = declaration->getAccess();
    if ((tag != nullptr && !tag->hasNameForLinkage()) || declaration->getParentFunctionOrMethod() != nullptr ||
        access == clang::AS_private || access == clang::AS_protected)
        return false;
    const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(declaration);
    return (instance == nullptr || can_be_named(instance->getTemplateArgs().asArray())) &&
           can_be_named(llvm::dyn_cast<clang::TagDecl>(declaration->getDeclContext()));
}

bool can_be_named(clang::QualType type) { return can_be_named(type->getPointeeOrArrayElementType()->getAsTagDecl()); }

bool can_be_named(llvm::ArrayRef<clang::TemplateArgument> arguments) {
    return llvm::all_of(arguments, [](const clang::TemplateArgument& argument) {
        switch (argument.getKind()) {
            case clang::TemplateArgument::Type: return can_be_named(argument.getAsType());
            case clang::TemplateArgument::Integral: return can_be_named(argument.getIntegralType());
            case clang::TemplateArgument::Pack: return can_be_named(argument.pack_elements());
            // An instance of a function's template is printed without its arguments.
            case clang::TemplateArgument::Declaration:
                return llvm::isa<clang::VarDecl>(argument.getAsDecl()) &&
                       !llvm::isa<clang::VarTemplateSpecializationDecl>(argument.getAsDecl()) &&
                       can_be_named(argument.getAsDecl());
            default: return argument.getKind() == clang::TemplateArgument::Template;
        }
    });
}

// Arguments after a pack can only be deduced.
bool can_be_requested(const clang::FunctionDecl& kernel) {
    const llvm::ArrayRef<clang::TemplateArgument> arguments = kernel.getTemplateSpecializationArgs()->asArray();
    const auto is_pack = [](const clang::TemplateArgument& one) {
        return one.getKind() == clang::TemplateArgument::Pack;
    };
    return can_be_named(arguments) && llvm::none_of(arguments.drop_back(), is_pack) &&
           llvm::all_of(kernel.parameters(),
                        [](const clang::ParmVarDecl* one) { return can_be_named(one->getType()); });
}

}  // namespace

std::string signature_of(const Program& program, const clang::FunctionDecl& kernel) {
    std::vector<std::string> types;
    for (const clang::ParmVarDecl* parameter : kernel.parameters())
        types.push_back(parameter->getType().getCanonicalType().getUnqualifiedType().getAsString(as_source(program)));
    std::string signature = full_name_of(program, kernel) + "(" + llvm::join(types, ", ") + ")";
    // A lambda is named by its place, whose column depends on what the pass has rewritten. '@' would start a version.
    static const llvm::Regex kDiffers("__global |:[0-9]+\\)|@");
    while (kDiffers.match(signature)) signature = kDiffers.sub("", signature);
    return signature;
}

std::string request_instances(const Program& program, const Functions& kernels) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    for (const clang::FunctionDecl* kernel : kernels) {
        if (kernel->getTemplateSpecializationKind() != clang::TSK_ImplicitInstantiation) continue;
        if (kernel->getPrimaryTemplate() == nullptr || !can_be_requested(*kernel)) return std::string(kNeedsHostCode);
        std::vector<std::string> arguments;
        for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
            const clang::QualType type = parameter->getType().getCanonicalType().getUnqualifiedType();
            arguments.push_back("::toprope::stand_in<" + type.getAsString(as_source(program)) + ">()");
        }
        // A mistake in the instance is then traced to its launch.
        const clang::PresumedLoc launch =
            program.ast().getSourceManager().getPresumedLoc(kernel->getPointOfInstantiation());
        stream << "# " << launch.getLine() << " \"";
        stream.write_escaped(launch.getFilename());
        stream << "\"\n" << full_name_of(program, *kernel) << "(" << llvm::join(arguments, ", ") << ");\n";
    }
    return text.empty() ? "" : "\n# 1 \"<the launched instances>\"\nvoid toprope_instantiate() {\n" + text + "}\n";
}

}  // namespace toprope::compiler::plugin
