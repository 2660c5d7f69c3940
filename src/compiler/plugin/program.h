// A source as clang has read it: its functions, their qualifiers, and where reports on them go.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

#include <set>
#include <string>

#include "compiler/plugin/settings.h"

namespace toprope::compiler::plugin {

// The qualifiers of execution spaces, as toprope/language/marked.h leaves them on a declaration.
enum Mark : uint16_t {
    kKernel = 1U << 0U,
    kAiCore = 1U << 1U,
    kHost = 1U << 2U,
    kSimdEntry = 1U << 3U,
    kSimdCallee = 1U << 4U,
    kSimtEntry = 1U << 5U,
    kSimtCallee = 1U << 6U,
    kAnyCallee = 1U << 7U,
    kGenerated = 1U << 8U,  // written by toprope, at a line of the user's
    kBoundsThreads = 1U << 9U,
    kBoundsRegisters = 1U << 10U,
    kOnDevice = kKernel | kAiCore | kSimdEntry | kSimdCallee | kSimtEntry | kSimtCallee | kAnyCallee,
};

bool has_mark(const clang::Decl& declaration, unsigned marks);
bool is_lambda(const clang::FunctionDecl& function);
// Without a qualifier of its own, it runs wherever its caller does.
bool follows_its_caller(const clang::FunctionDecl& function);
// The function itself, or for a lambda the one that it is written in.
const clang::FunctionDecl& outermost(const clang::FunctionDecl& function);
bool is_named(const clang::NamedDecl& declaration, std::initializer_list<llvm::StringRef> names);
// As <cstdint> spells it.
std::string integer_name(clang::QualType type, const clang::ASTContext& ast);

using Functions = llvm::SetVector<const clang::FunctionDecl*>;

class Program {
public:
    Program(clang::ASTContext& ast, const Settings& settings) : ast_(ast), settings_(settings) {}

    clang::ASTContext& ast() const { return ast_; }
    const Settings& settings() const { return settings_; }

    llvm::StringRef file_of(const clang::Decl& declaration) const;
    Origin origin_of(const clang::Decl& declaration) const;
    bool is_users(const clang::Decl& declaration) const { return origin_of(declaration) == Origin::User; }
    // The toolkit declares some of the C library's functions again; those stay the system's.
    bool is_ours(const clang::Decl& declaration) const {
        return origin_of(*declaration.getCanonicalDecl()) == Origin::Toolkit;
    }

    // In quotes, and as the user would write it.
    std::string quoted(clang::QualType type) const;
    static std::string quoted(const clang::NamedDecl& declaration);

    // Once for each rule and line. `remedy` says what to write instead; `cause` is a declaration to look at.
    void report(Rule rule, const clang::FunctionDecl& within, clang::SourceLocation where, const llvm::Twine& what,
                const llvm::Twine& remedy, const clang::NamedDecl* cause = nullptr);

private:
    clang::ASTContext& ast_;
    const Settings& settings_;
    std::set<std::tuple<Rule, std::string, unsigned>> reported_;
};

}  // namespace toprope::compiler::plugin
