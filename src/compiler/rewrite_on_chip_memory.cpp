// On-chip variables become references into the running core's memory, and integers cast to on-chip pointers become
// offsets into it.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "compiler/rewriter.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

struct Declarator {
    Index first;
    Index name;
    Index end;  // the `,` or `;`
    bool is_pointer;
    bool has_initialiser;
};

struct OnChipDeclaration {
    Index start;
    std::string_view qualifier;
    std::string specifiers;  // without it
    std::vector<Declarator> declarators;
};

// Nothing if what starts here is not a variable's declarator. For the first one, `at` is the declaration's start.
std::optional<Declarator> parse_declarator(const Tokens& tokens, Index at, bool is_first) {
    Declarator declarator{is_first ? kNone : at, kNone, kNone, false, false};
    const Index parent = tokens[at].parent;
    while (!is_one_of(tokens[at].text, {"[", "=", "{", ",", ";"}) || skip_attribute(tokens, at) != at) {
        if (const Index next = skip_attribute(tokens, at); next != at) {
            at = next;
            continue;
        }
        if (tokens[at] == "<") {
            at = tokens.matching_angle(at);
            if (at == kNone) return std::nullopt;
        } else if (is_one_of(tokens[at].text, {"*", "&", "&&"})) {
            declarator.is_pointer = true;
            if (declarator.first == kNone) declarator.first = at;
        } else if (tokens[at].is_word() &&
                   !is_one_of(tokens[at].text, {"typedef", "using", "return", "template", "operator"})) {
            declarator.name = at;
        } else if (tokens[at] != "::") {
            return std::nullopt;
        }
        ++at;
    }
    for (; tokens[at] != "," && tokens[at] != ";"; at = tokens.after(at)) {
        if (at >= tokens.size() || tokens[at].parent != parent) return std::nullopt;
        declarator.has_initialiser |= tokens[at] == "=" || tokens[at] == "{";
        if (tokens[at] == "<" && tokens[at - 1].is_word()) at = std::max(at, tokens.matching_angle(at));
    }
    if (declarator.name == kNone) return std::nullopt;
    if (declarator.first == kNone) declarator.first = declarator.name;
    declarator.end = at;
    return declarator;
}

// Nothing unless the qualifier at `mark` places at least one variable on the chip.
std::optional<OnChipDeclaration> parse_declaration(const Tokens& tokens, Index mark) {
    OnChipDeclaration declaration{statement_start(tokens, mark), tokens[mark].text, {}, {}};
    for (Index at = declaration.start; tokens[at - 1] != ";" || declaration.declarators.empty();
         at = declaration.declarators.back().end + 1) {
        const std::optional<Declarator> declarator = parse_declarator(tokens, at, declaration.declarators.empty());
        if (!declarator) return std::nullopt;
        declaration.declarators.push_back(*declarator);
    }
    bool qualifies_declaration = false;
    for (Index at = declaration.start; at < declaration.declarators.front().first;) {
        qualifies_declaration |= at == mark;
        const Index next =
            tokens[at] == "<" ? tokens.matching_angle(at) + 1 : std::max(skip_attribute(tokens, at), at + 1);
        if (at != mark &&
            !is_one_of(tokens[at].text, {"static", "extern", "inline", "alignas", "__attribute__", "["})) {
            declaration.specifiers += tokens.spelling(at, next) + " ";
        }
        at = next;
    }
    if (!qualifies_declaration || std::ranges::all_of(declaration.declarators, &Declarator::is_pointer))
        return std::nullopt;
    return declaration;
}

// As `b` does in `int a, b;`.
bool continues_declaration(const Tokens& tokens, Index at) {
    if (tokens[at - 1] != "," || tokens[tokens[at].parent] != "{") return false;
    const Index start = statement_start(tokens, at);
    return tokens[start].is_word() && tokens[start + 1].is_word() && !is_one_of(tokens[start].text, {"return", "else"});
}

class OnChipRewriter {
public:
    OnChipRewriter(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits)
        : tokens_(tokens), functions_(functions), edits_(edits) {}

    void run() {
        for (Index at = 0; at < tokens_.size(); ++at) {
            if (const std::string_view space = on_chip_space(tokens_[at].text); !space.empty()) {
                if (is_users_file(tokens_.files()[tokens_[at].file]))
                    rewrite_qualified(at, fmt::format("::toprope::abi::Space::{}", space));
            } else if (!namespace_variables_.empty() && namespace_variables_.contains(tokens_[at].text)) {
                rewrite_use(at);
            }
        }
    }

private:
    bool is_in_device_function(Index at) const {
        const auto next = std::ranges::upper_bound(functions_, at, {}, &DeviceFunction::body);
        return next != functions_.begin() && at < std::prev(next)->end;
    }

    void rewrite_qualified(Index mark, const std::string& space) {
        Index type = mark;
        while (tokens_[type - 1].is_word() || tokens_[type - 1] == "::") --type;
        const std::string address = fmt::format("::toprope::OnChipAddress<{}>", space);
        if (tokens_[type - 1] == "<" && tokens_[type - 2] == "reinterpret_cast") {
            const Index close = tokens_.matching_angle(type - 1);
            if (close == kNone || !is_plain_pointer(type, close) || tokens_[close + 1].partner == kNone) return;
            edits_.insert_after(close + 1, address + "(");
            edits_.insert_before(tokens_[close + 1].partner, ").get()");
        } else if (tokens_[type - 1] == "(") {
            const Index close = tokens_[type - 1].partner;
            if (is_cast(type - 1) && is_plain_pointer(type, close))
                edits_.insert_after(close, fmt::format("({})", address));
        } else if (tokens_[mark].parent == kNone || tokens_[tokens_[mark].parent] == "{") {
            if (const std::optional<OnChipDeclaration> declaration = parse_declaration(tokens_, mark))
                rewrite_declaration(*declaration, space);
        }
    }

    // `T*`, and not `T**`, which points to a pointer that may lie anywhere.
    bool is_plain_pointer(Index first, Index end) const {
        while (end > first && is_one_of(tokens_[end - 1].text, {"const", "volatile", "__restrict__", "__restrict"}))
            --end;
        return end > first && tokens_[end - 1] == "*" && tokens_[end - 2] != "*";
    }

    // As against a parameter list or the operand of sizeof.
    bool is_cast(Index open) const {
        const Token& before = tokens_[open - 1];
        const Token& after = tokens_[tokens_.after(open)];
        if (before.is_word() && !is_one_of(before.text, {"return", "else"})) return false;
        if (after.is_word())
            return !is_one_of(after.text,
                              {"const", "noexcept", "override", "final", "mutable", "__attribute__", "__aicore__"});
        return after.kind == Token::Kind::Literal || is_one_of(after.text, {"(", "&", "*", "::", "+", "-"});
    }

    void rewrite_declaration(const OnChipDeclaration& declaration, const std::string& space) {
        const bool is_local = is_in_device_function(declaration.start);
        const std::optional<Scope> scope = scope_of(tokens_, declaration.start);
        if (!is_local && (!scope || scope->is_class)) {
            reject(tokens_, declaration.start,
                   "an on-chip variable belongs in an __aicore__ function or at namespace scope; "
                   "for a member, qualify the whole object instead");
        }
        edits_.erase(declaration.start, declaration.declarators.front().first);
        for (const Declarator& declarator : declaration.declarators) {
            const bool names_a_type = !declarator.is_pointer && !declarator.has_initialiser;
            edits_.insert_before(declarator.first, fmt::format("{} {}",
                                                               names_a_type            ? "typedef"
                                                               : declarator.is_pointer ? declaration.qualifier
                                                                                       : "",
                                                               declaration.specifiers));
            if (declarator.is_pointer) {
                edits_.replace(declarator.end, ";");
            } else if (is_local) {
                rewrite_local(declarator, space, declaration.qualifier);
            } else {
                rewrite_namespace_variable(declarator, space, declaration.qualifier,
                                           tokens_[declaration.start] == "static");
            }
        }
    }

    // The declarator is kept under another name: as a type, or as a variable that holds the initial value.
    void rewrite_local(const Declarator& declarator, const std::string& space, std::string_view qualifier) {
        const std::string_view name = tokens_[declarator.name].text;
        const std::string kept = fmt::format("toprope_declared_{}", name);
        const std::string type = declarator.has_initialiser ? fmt::format("decltype({})", kept) : kept;
        edits_.replace(declarator.name, kept);
        edits_.replace(
            declarator.end,
            fmt::format("; static constexpr auto toprope_buffer_{0} = ::toprope::describe_static<{1}>(\"{0}\", {2}); "
                        "[[maybe_unused]] auto& {0} = ::toprope::static_variable<{4} {1}>(toprope_buffer_{0}{3});",
                        name, type, space, declarator.has_initialiser ? ", " + kept : "", qualifier));
    }

    void rewrite_namespace_variable(const Declarator& declarator, const std::string& space, std::string_view qualifier,
                                    bool is_static) {
        const std::string_view name = tokens_[declarator.name].text;
        if (declarator.has_initialiser) {
            reject(tokens_, declarator.name,
                   "an on-chip variable at namespace scope cannot have an initial value; set it in the kernel");
        }
        edits_.replace(declarator.name, fmt::format("toprope_declared_{}", name));
        // Declared before: repeating its type is enough, and has the compiler compare the two.
        if (!full_names_.insert(scope_of(tokens_, declarator.name).value_or(Scope{}).path + std::string(name)).second)
            return edits_.replace(declarator.end, ";");
        edits_.replace(declarator.end,
                       fmt::format("; {0} constexpr ::toprope::CoreVariable<{3} toprope_declared_{1}> "
                                   "{1}{{::toprope::describe_static<toprope_declared_{1}>(\"{1}\", {2})}};",
                                   is_static ? "static" : "inline", name, space, qualifier));
        namespace_variables_.insert(name);
    }

    // After `*`, `&`, `>` or a type's name it could be a new declaration. Those uses rely on CoreVariable's operators.
    void rewrite_use(Index at) {
        if (tokens_[at + 1] == "(" || tokens_[at + 1] == "::") return;
        Index first = at;
        while (tokens_[first - 1] == "::")
            first -= tokens_[first - 2].is_word() && tokens_[first - 2] != "return" ? 2 : 1;
        // Its size may be asked for anywhere, and must not be CoreVariable's.
        const bool is_measured = tokens_[first - (tokens_[first - 1] == "(" ? 2 : 1)] == "sizeof";
        if (!is_measured && (!is_in_device_function(at) || continues_declaration(tokens_, first))) return;
        const bool is_object =
            is_one_of(tokens_[at + 1].text, {".", "->"}) && !is_one_of(tokens_[first - 1].text, {".", "->"});
        if (!is_object && !is_one_of(tokens_[first - 1].text,
                                     {"(", ")", ",", "=", "+",  "-",  "/",  "%",  "[",      "{",      "}",   ";",
                                      "?", ":", "!", "<", "==", "!=", "&&", "||", "return", "sizeof", "else"}))
            return;
        edits_.insert_before(first, " ::toprope::resolve(");
        edits_.insert_after(at, ")");
    }

    const Tokens& tokens_;
    std::span<const DeviceFunction> functions_;
    Edits& edits_;
    std::set<std::string_view> namespace_variables_;
    std::set<std::string> full_names_;
};

}  // namespace

void rewrite_on_chip_memory(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits) {
    OnChipRewriter(tokens, functions, edits).run();
}

}  // namespace toprope::compiler
