#include "compiler/sides.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

std::vector<bool> users_files(const Tokens& tokens) {
    std::vector<bool> are_users;
    for (const std::string& file : tokens.files()) are_users.push_back(is_users_file(file));
    return are_users;
}

// The `]` or `)` of a lambda that the qualifier follows, or kNone.
Index lambda_before(const Tokens& tokens, Index mark) {
    Index at = mark - 1;
    while (is_one_of(tokens[at].text, {"mutable", "constexpr", "noexcept"}) || is_qualifier(tokens[at].text)) --at;
    const Index captures = tokens[at] == ")" ? tokens[at].partner - 1 : at;
    const bool is_lambda = tokens[captures] == "]" && tokens[captures - 1] != "]" &&
                           !is_bracketed_aicore(tokens, tokens[captures].partner) &&
                           tokens[tokens[captures].partner - 1] != "operator";
    return is_lambda ? at : kNone;
}

// The vendor's compiler puts string literals in global memory, or in UB for a vector function. Here they are ordinary,
// and so are pointers to them.
bool qualifies_text(const Tokens& tokens, Index at) {
    const bool is_text = (tokens[at + 1] == "char" && (tokens[at - 1] == "const" || tokens[at + 2] == "const")) ||
                         (tokens[at + 1] == "const" && tokens[at + 2] == "char");
    if (!is_text || !scope_of(tokens, at)) return is_text;
    // Outside a function, the vendor's compiler refuses them too.
    while (!is_one_of(tokens[at].text, {"=", ";", "(", "{", ""})) ++at;
    return tokens[at] != "=" || tokens[at + 1].kind != Token::Kind::Literal;
}

// Where `__gm__` tells a device function from its overloads, or a specialisation from its template.
bool distinguishes(const Tokens& tokens, Index qualifier) {
    Index at = qualifier;
    while (tokens[tokens[at].parent] == "(") at = tokens[at].parent;
    if (!scope_of(tokens, at)) return false;
    const Index start = statement_start(tokens, at);
    bool is_on_device = false;
    for (at = start; !is_one_of(tokens[at].text, {";", "{", "}", ""}); at = tokens.after(at)) {
        if (is_one_of(tokens[at].text, {"__global__", "__host__", "__host_aicore__", "using"})) return false;
        if (is_bracketed_aicore(tokens, at) && tokens[at].partner != at + 2) return false;
        is_on_device |= marks_device_code(tokens, at);
    }
    if (is_on_device || tokens[start] == "static_assert") return true;
    const Index head =
        tokens[start] == "template" && tokens[start + 1] == "<" ? tokens.matching_angle(start + 1) + 1 : kNone;
    return head > 0 && tokens[qualifier].parent == tokens[start].parent &&
           (is_one_of(tokens[head].text, {"struct", "class", "union"}) || !tokens.has(head, at, "("));
}

struct Declaration {
    Index start;
    Index end;
    std::string types;
    bool is_on_device;
    bool is_defined;
    bool is_loose;  // a free function that no constant can need, which has a twin whatever its types
};

// By full name and number of parameters.
using Declarations = std::multimap<std::string, Declaration>;

void add_declaration(const Tokens& tokens, Index name, Declarations& declarations) {
    const std::optional<Scope> scope = scope_of(tokens, name);
    const Index start = statement_start(tokens, name);
    if (!scope || tokens[name - 1] == "~" || (tokens[start - 1] == ":" && tokens[start - 2] == ")")) return;
    Index first = name;
    while (tokens[first - 1] == "::" && tokens[first - 2].is_word()) first -= 2;
    Declaration declaration{start, kNone, "", false, false, !scope->is_class && first == name};
    for (Index at = start; at < first;
         at = tokens[at] == "<" ? std::max(at, tokens.matching_angle(at)) + 1 : tokens.after(at)) {
        if (is_one_of(tokens[at].text, {"=", "__global__", "__host_aicore__", "friend", "static_assert"})) return;
        declaration.is_on_device |= marks_device_code(tokens, at);
        declaration.is_loose &= tokens[at] != "constexpr";
    }
    if (declaration.is_on_device && runs_on_host_too(tokens, start, first)) return;
    const Index body = find_body(tokens, name + 1);
    declaration.is_defined = body != kNone;
    declaration.end = body != kNone ? body : name;
    while (body == kNone && !is_one_of(tokens[declaration.end].text, {";", ""}))
        declaration.end = tokens.after(declaration.end);
    declaration.end = tokens.after(declaration.end);
    const std::vector<Parameter> parameters = parameters_of(tokens, {.parameters = name + 1});
    for (const Parameter& parameter : parameters) {
        for (Index at = parameter.first; at < parameter.end; ++at) {
            if (at != parameter.name) declaration.types += fmt::format("{} ", tokens[at].text);
        }
    }
    declarations.emplace(fmt::format("{}{}/{}", scope->path, tokens.spelling(first, name + 1), parameters.size()),
                         declaration);
}

}  // namespace

void normalise_qualifiers(const Tokens& tokens, Edits& edits) {
    const std::vector<bool> are_users = users_files(tokens);
    for (Index at = 0; at < tokens.size(); ++at) {
        if (!are_users[tokens[at].file]) continue;
        if (is_one_of(tokens[at].text, {"__gm__", "__ubuf__"}) && qualifies_text(tokens, at)) edits.erase(at, at + 1);
        // The vendor's attributes: the prologue takes the first one, and the others only name a function for its tools.
        if (tokens[at] == "bisheng" && tokens[at + 2] == "core_ratio") edits.erase(at, tokens.after(at + 3));
        if (is_one_of(tokens[at].text, {"vf_name", "vf_kind"}) && tokens[at - 3] == "__attribute__")
            edits.erase(at, tokens.after(at + 1));
        // clang's own type of this name is not the chip's.
        if (tokens[at] == "__bf16") edits.replace(at, "bfloat16_t");
        if (!marks_device_code(tokens, at)) continue;
        const std::string word(tokens[at] != "["              ? tokens[at].text
                               : tokens[at].partner == at + 2 ? "__aicore__"
                                                              : "__host_aicore__");
        const Index lambda = lambda_before(tokens, at);
        const Index next = tokens.after(at);
        if (tokens[at] != "[" && (lambda == kNone || (lambda == at - 1 && tokens[lambda] == ")"))) continue;
        edits.erase(at, next);
        if (lambda == kNone)
            edits.insert_before(at, fmt::format(" {} ", word));
        else if (tokens[lambda] == "]" && tokens[next] == "(")
            edits.insert_after(tokens[next].partner, fmt::format(" {} ", word));
        else
            edits.insert_after(lambda, fmt::format("{} {} ", tokens[lambda] == "]" ? "()" : "", word));
    }
}

void keep_host_view(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits) {
    const std::vector<bool> are_users = users_files(tokens);
    auto function = functions.begin();
    for (Index at = 0; at < tokens.size(); ++at) {
        if (tokens[at] != "__gm__" || !are_users[tokens[at].file]) continue;
        while (function != functions.end() && function->end < at) ++function;
        const bool is_in_device_code = function != functions.end() && function->parameters < at &&
                                       !function->is_kernel &&
                                       !runs_on_host_too(tokens, function->start, function->parameters);
        if (!is_in_device_code && !distinguishes(tokens, at)) edits.erase(at, at + 1);
    }
    for (const DeviceFunction& one : functions) {
        const auto has = [&](std::string_view word) { return tokens.has(one.start, one.parameters, word); };
        // clang passes over the other bodies by itself.
        const bool must_be_read = (has("auto") || one.name == kNone) && !has("constexpr") &&
                                  !runs_on_host_too(tokens, one.start, one.parameters);
        if (!one.is_kernel && !must_be_read) continue;
        edits.erase(one.body, one.end + 1);
        edits.insert_before(one.body, fmt::format("{{ {}__builtin_unreachable(); }}",
                                                  one.is_kernel ? "toprope_hand_over(true); " : ""));
    }
}

void drop_other_sides_twins(const Tokens& tokens, std::span<const DeviceFunction> functions, Side side, Edits& edits) {
    std::set<std::string_view> names;
    for (const DeviceFunction& function : functions) {
        if (!function.is_kernel && tokens[function.name].is_word()) names.insert(tokens[function.name].text);
    }
    const std::vector<bool> are_users = users_files(tokens);
    Declarations declarations;
    for (Index at = 0; at < tokens.size(); ++at) {
        if (are_users[tokens[at].file] && tokens[at + 1] == "(" && names.contains(tokens[at].text))
            add_declaration(tokens, at, declarations);
    }
    for (const auto& [key, own] : declarations) {
        if (own.is_on_device == (side != Side::Host)) continue;
        const auto [first, end] = declarations.equal_range(key);
        const auto is_defined = [&](bool is_on_device) {
            return std::any_of(first, end, [&](const auto& entry) {
                const Declaration& other = entry.second;
                return other.is_defined && other.is_on_device == is_on_device &&
                       (own.is_loose || other.types == own.types);
            });
        };
        if (is_defined(true) && is_defined(false)) edits.erase(own.start, own.end);
    }
}

}  // namespace toprope::compiler
