#include "compiler/device_functions.h"

#include <optional>
#include <utility>

#include "base/text.h"

namespace toprope::compiler {
namespace {

bool marks_vector_function(std::string_view word) {
    return is_one_of(word, {"__simd_vf__", "__simd_callee__", "__simt_vf__", "__simt_callee__", "__callee__"});
}

Index find_parameters(const Tokens& tokens, Index at) {
    for (const Index parent = tokens[at].parent; tokens[at].parent == parent && at < tokens.size();) {
        if (const Index next = skip_attribute(tokens, at); next != at) {
            at = next;
        } else if (tokens[at] == "operator") {
            for (at += tokens[at + 1] == "(" ? 3 : 1; at < tokens.size() && tokens[at] != "(";) ++at;
        } else if (tokens[at] == "<") {
            at = std::max(at, tokens.matching_angle(at)) + 1;
        } else if (is_one_of(tokens[at].text, {"(", "{", ";"})) {
            return at;
        } else {
            at = tokens.after(at);
        }
    }
    return kNone;
}

std::optional<DeviceFunction> parse_function(const Tokens& tokens, Index mark) {
    const Index parameters = find_parameters(tokens, mark);
    const Index body = parameters == kNone ? kNone : find_body(tokens, parameters);
    if (body == kNone || tokens[body].partner == kNone) return std::nullopt;
    DeviceFunction function{statement_start(tokens, mark), parameters - 1, parameters, body,
                            tokens[body].partner,          false,          false};
    if (tokens[function.name] == ">" && tokens.matching_angle(function.name) != kNone)
        function.name = tokens.matching_angle(function.name) - 1;
    if (parameters == body) function.name = kNone;
    for (Index at = function.start; at < parameters; ++at) {
        function.is_kernel |= tokens[at] == "__global__";
        function.is_template |= tokens[at] == "template";
    }
    return function;
}

// The last word, if a type comes before it.
Index name_in(const Tokens& tokens, Index first, Index end) {
    Index last = end - 1;
    while (last > first && tokens[last] == "]") last = tokens[last].partner - 1;
    const auto only_qualifies = [](std::string_view word) {
        return is_qualifier(word) ||
               is_one_of(word, {"const", "volatile", "struct", "enum", "typename", "__restrict", "__restrict__"});
    };
    if (!tokens[last].is_word() || tokens[last - 1] == "::" || only_qualifies(tokens[last].text) ||
        is_one_of(tokens[last].text, {"int", "char", "short", "long", "double"}))
        return kNone;
    for (Index at = first; at < last; ++at) {
        if (tokens[at].is_word() && !only_qualifies(tokens[at].text)) return last;
    }
    return kNone;
}

}  // namespace

bool marks_device_code(const Tokens& tokens, Index at) {
    const std::string_view word = tokens[at].text;
    return word.starts_with("__")
               ? is_one_of(word, {"__aicore__", "__global__", "__host_aicore__"}) || marks_vector_function(word)
               : is_bracketed_aicore(tokens, at);
}

Index find_body(const Tokens& tokens, Index parameters) {
    bool has_initialisers = false;
    const Index parent = tokens[parameters].parent;
    for (Index at = parameters; tokens[at].parent == parent && at < tokens.size() && tokens[at] != ";";
         at = tokens.after(at)) {
        has_initialisers |= tokens[at] == ":";
        const bool initialises_member = has_initialisers && (tokens[at - 1].is_word() || tokens[at - 1] == ">");
        if (tokens[at] == "{" && !initialises_member) return at;
    }
    return kNone;
}

bool runs_on_host_too(const Tokens& tokens, Index first, Index end) {
    for (Index at = first; at < end; ++at) {
        if (is_one_of(tokens[at].text, {"__host__", "__host_aicore__"}) ||
            (is_bracketed_aicore(tokens, at) && tokens[at].partner != at + 2))
            return true;
    }
    return false;
}

std::optional<Scope> scope_of(const Tokens& tokens, Index at) {
    const Index brace = tokens[at].parent;
    if (brace == kNone) return Scope{};
    std::optional<Scope> scope = tokens[brace] == "{" ? scope_of(tokens, brace) : std::nullopt;
    if (!scope || tokens[brace - 1].kind == Token::Kind::Literal) return scope;  // extern "C"
    Index key = brace;
    while (key - 1 > tokens[brace].parent && !is_one_of(tokens[key - 1].text, {";", "}"}))
        key = tokens[key - 1].partner != kNone ? tokens[key - 1].partner : key - 1;
    while (!is_one_of(tokens[key].text, {"namespace", "struct", "class", "union"})) {
        if (is_one_of(tokens[key].text, {"{", "(", "=", "enum"})) return std::nullopt;
        key = tokens[key] == "<" ? std::max(key, tokens.matching_angle(key)) + 1
                                 : std::max(skip_attribute(tokens, key), key + 1);
    }
    Index end = key + 1;
    while (end < brace && !is_one_of(tokens[end].text, {":", "final"})) end = tokens.after(end);
    if (tokens[end - 1] == ")") return std::nullopt;  // a function that returns a `struct`
    scope->path += tokens.spelling(key + 1, end) + "::";
    scope->is_class = tokens[key] != "namespace";
    return scope;
}

std::vector<DeviceFunction> find_device_functions(const Tokens& tokens) {
    std::vector<DeviceFunction> functions;
    for (Index at = 0; at < tokens.size(); ++at) {
        if (!marks_device_code(tokens, at)) continue;
        if (const std::optional<DeviceFunction> function = parse_function(tokens, at)) {
            functions.push_back(*function);
            at = function->end;
        }
    }
    return functions;
}

std::vector<Parameter> parameters_of(const Tokens& tokens, const DeviceFunction& function) {
    std::vector<Parameter> parameters;
    const Index close = tokens[function.parameters].partner;
    if (tokens.spelling(function.parameters + 1, close) == "void") return parameters;
    Index default_value = kNone;
    for (Index first = function.parameters + 1, at = first; first < close; at = tokens.after(at)) {
        if (tokens[at] == "<") at = std::max(at, tokens.matching_angle(at));
        if (tokens[at] == "=" && default_value == kNone) default_value = at;
        if (at < close && tokens[at] != ",") continue;
        const Index end = default_value != kNone ? std::exchange(default_value, kNone) : at;
        parameters.push_back({first, end, name_in(tokens, first, end)});
        first = at + 1;
    }
    return parameters;
}

Index statement_start(const Tokens& tokens, Index at) {
    for (const Index parent = tokens[at].parent; at - 1 > parent;) {
        const Token& previous = tokens[at - 1];
        if (is_one_of(previous.text, {";", "}", ":"})) break;
        at = previous.partner != kNone ? previous.partner : at - 1;
    }
    return at;
}

Index skip_attribute(const Tokens& tokens, Index at) {
    if (tokens[at] == "[" && tokens[at + 1] == "[") return tokens.after(at);
    const bool takes_arguments = is_one_of(tokens[at].text, {"__attribute__", "alignas", "decltype", "__mix__",
                                                             "__schedmode__", "__launch_bounds__", "__maxnreg__"});
    return takes_arguments && tokens[at + 1] == "(" ? tokens.after(at + 1) : at;
}

bool is_bracketed_aicore(const Tokens& tokens, Index at) {
    if (tokens[at] != "[" || !is_one_of(tokens[at + 1].text, {"aicore", "host"})) return false;
    const std::string words = tokens.spelling(at + 1, tokens[at].partner);
    // `table[aicore]` is a subscript: no declaration follows it.
    const Token& next = tokens[tokens.after(at)];
    return is_one_of(words, {"aicore", "host, aicore", "host,aicore", "aicore, host"}) &&
           (next.is_word() || next == "::" || next == "~");
}

std::string_view on_chip_space(std::string_view word) {
    constexpr std::pair<std::string_view, std::string_view> kSpaces[] = {
        {"__ubuf__", "UB"}, {"__local_mem__", "UB"}, {"__cbuf__", "L1"},      {"__ca__", "L0A"},
        {"__cb__", "L0B"},  {"__cc__", "L0C"},       {"__biasbuf__", "Bias"}, {"__fbuf__", "Fixpipe"}};
    if (!word.ends_with("__")) return {};
    for (const auto& [qualifier, space] : kSpaces) {
        if (word == qualifier) return space;
    }
    return {};
}

bool is_qualifier(std::string_view word) {
    return !on_chip_space(word).empty() || marks_vector_function(word) ||
           is_one_of(word, {"__gm__", "__kfc_workspace__", "__aicore__", "__host__", "__host_aicore__", "__global__",
                            "__vector__", "__cube__"});
}

}  // namespace toprope::compiler
