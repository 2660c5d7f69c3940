#include "compiler/launch_functions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "compiler/passes.h"

namespace toprope::compiler {
namespace {

constexpr std::string_view kPointer = "void*";
constexpr std::string_view kStructure = "const void*";

bool is_builtin_type(std::string_view word) {
    return is_one_of(word,
                     {"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "half", "size_t",
                      "int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t", "uint32_t", "uint64_t"});
}

std::string host_type(const Tokens& tokens, Index first, Index end, int depth);

// The header cannot see the kernel's own declarations, so a name is traced back to what it stands for.
std::string host_type_named(const Tokens& tokens, Index use, int depth) {
    constexpr int kDeepestAlias = 16;
    for (Index at = use - 1; at > 0 && depth < kDeepestAlias; --at) {
        if (tokens[at] != tokens[use].text) continue;
        if (tokens[at - 1] == "enum" || tokens[at - 2] == "enum") return "int64_t";
        if (is_one_of(tokens[at - 1].text, {"struct", "class", "union"})) break;
        if (tokens[at - 1] == "using" && tokens[at + 1] == "=") {
            Index end = at + 2;
            while (end < tokens.size() && tokens[end] != ";") ++end;
            return host_type(tokens, at + 2, end, depth + 1);
        }
        if (tokens[at + 1] != ";") continue;
        const bool follows_body = tokens[at - 1] == "}" && tokens[at - 1].partner != kNone;
        const Index start = statement_start(tokens, follows_body ? tokens[at - 1].partner : at);
        if (tokens[start] != "typedef") continue;
        if (tokens[start + 1] == "enum") return "int64_t";
        return follows_body ? std::string(kStructure) : host_type(tokens, start + 1, at, depth + 1);
    }
    return std::string(kStructure);
}

// How the host passes a parameter. `first` to `end` is its type, perhaps followed by its name.
std::string host_type(const Tokens& tokens, Index first, Index end, int depth) {
    std::string builtin;
    Index name = kNone;
    for (Index at = first; at < end && tokens[at] != "="; ++at) {
        if (tokens[at] == "*" || tokens[at] == "[") return std::string(kPointer);
        if (tokens[at] == "<") at = std::max(at, tokens.matching_angle(at));
        const std::string_view word = tokens[at].text;
        if (is_builtin_type(word)) {
            builtin += fmt::format("{}{}", builtin.empty() ? "" : " ", word);
        } else if (tokens[at].is_word() && !is_qualifier(word) &&
                   !is_one_of(word, {"const", "volatile", "struct", "enum"})) {
            if (name == kNone || tokens[at - 1] == "::") name = at;
        }
    }
    return !builtin.empty() || name == kNone ? builtin : host_type_named(tokens, name, depth);
}

std::vector<std::string> host_types(const Tokens& tokens, const DeviceFunction& kernel) {
    std::vector<std::string> types;
    for (const Parameter& parameter : parameters_of(tokens, kernel))
        types.push_back(host_type(tokens, parameter.first, parameter.end, 0));
    return types;
}

std::string signature(std::string_view name, const std::vector<std::string>& types) {
    std::string text = fmt::format("uint32_t aclrtlaunch_{}(uint32_t toprope_blocks, void* toprope_stream", name);
    for (size_t i = 0; i < types.size(); ++i) text += fmt::format(", {} toprope_argument{}", types[i], i + 1);
    return text + ")";
}

std::string words_between(const Tokens& tokens, Index first, Index end) {
    std::string text;
    for (Index at = first; at < end; ++at) {
        if (is_qualifier(tokens[at].text)) continue;
        const bool touches = text.empty() || tokens[at - 1].text.end() == tokens[at].text.begin();
        text += fmt::format("{}{}", touches ? "" : " ", tokens[at].text);
    }
    return text;
}

std::string qualified_name(const Tokens& tokens, const DeviceFunction& kernel) {
    std::string name(tokens[kernel.name].text);
    for (Index brace = tokens[kernel.start].parent; brace != kNone; brace = tokens[brace].parent) {
        Index first = brace;
        while (tokens[first - 1] == "::" || (tokens[first - 1].is_word() && tokens[first - 1] != "namespace")) --first;
        if (first != brace && tokens[first - 1] == "namespace")
            name = fmt::format("{}::{}", words_between(tokens, first, brace), name);
    }
    return name;
}

}  // namespace

bool has_launch_function(const DeviceFunction& function) {
    return function.is_kernel && !function.is_template && function.name != kNone;
}

std::string define_launch_function(const Tokens& tokens, const DeviceFunction& kernel) {
    const std::string_view name = tokens[kernel.name].text;
    const std::vector<std::string> types = host_types(tokens, kernel);
    std::string arguments;
    for (size_t i = 0; i < types.size(); ++i) arguments += fmt::format(", toprope_argument{}", i + 1);
    // Weak, because a kernel in a header is defined by every source that includes it.
    constexpr std::string_view kExported =
        R"(extern "C" __toprope_generated__ __attribute__((weak, visibility("default"))))";
    return fmt::format(
        " {0} {1} {{ return ::toprope::launch_by_name(::toprope::LaunchConfig(::toprope::Site(), \"{2}\", "
        "toprope_blocks, 0, "
        "toprope_stream).called_from(__builtin_return_address(0)), {2}{3}); }} "
        "{0} void toprope_entry_v1_{2}(::toprope::abi::KernelEntry* toprope_entry) {{ static constexpr auto "
        "toprope_kernel = {2}; "
        "*toprope_entry = ::toprope::entry_of(\"{2}\", toprope_kernel); }}",
        kExported, signature(name, types), name, arguments);
}

std::string define_launch_stub(const Tokens& tokens, const DeviceFunction& kernel) {
    if (!has_launch_function(kernel) || !tokens.has(kernel.start, kernel.name, "\"C\"")) return "";
    return fmt::format(R"( static constexpr char toprope_name_of_{0}[] = "{0}";)"
                       R"( extern "C" __toprope_generated__ __attribute__((weak)) void* {1}{0}() {{)"
                       " return ::toprope::LaunchStub<{0}, toprope_name_of_{0}>::target(); }}",
                       tokens[kernel.name].text, kStubTargetLead);
}

std::string define_listing(const Tokens& tokens, const DeviceFunction& kernel) {
    std::string lines;
    std::vector<std::string> declarations;
    for (const Parameter& parameter : parameters_of(tokens, kernel)) {
        declarations.push_back(tokens.spelling(parameter.first, parameter.end));
        lines += fmt::format(R"x("{}\t" R"toprope({})toprope" "\n")x",
                             parameter.name == kNone ? "" : tokens[parameter.name].text,
                             words_between(tokens, parameter.first, parameter.end));
    }
    const std::string head =
        fmt::format(R"( __toprope_generated__ __attribute__((constructor)) static void toprope_list_kernel{}() {{)"
                    R"( static const ::toprope::listing::Kernel toprope_listed("{}", )",
                    kernel.name, qualified_name(tokens, kernel));
    if (!kernel.is_template) {
        // The cast picks this one out of its overloads.
        return fmt::format(R"({}"" {}, static_cast<void (*)({})>({})); }})", head, lines, fmt::join(declarations, ", "),
                           tokens[kernel.name].text);
    }
    Index open = kernel.start;
    while (tokens[open - 1] != "template") ++open;
    const Index close = tokens.matching_angle(open);
    if (close <= open + 1) return "";  // a specialisation, which its template stands for
    return fmt::format(R"x({}R"toprope({})toprope", "" {}); }})x", head, words_between(tokens, open + 1, close), lines);
}

std::string launch_header(const Tokens& tokens, const DeviceFunction& kernel) {
    const std::vector<std::string> types = host_types(tokens, kernel);
    const bool needs_half = std::ranges::find(types, "half") != types.end();
    return fmt::format(R"(// Generated by toprope from {}. A structure is passed by its address.
#pragma once

#include "acl/acl_base.h"
{}
#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

#ifdef __cplusplus
extern "C"
#endif
{};
)",
                       tokens.place_of(kernel.name).file, needs_half ? "#include \"toprope/language/numbers.h\"\n" : "",
                       signature(tokens[kernel.name].text, types));
}

}  // namespace toprope::compiler
