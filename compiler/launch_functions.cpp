#include "compiler/launch_functions.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"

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
    const Index close = tokens[kernel.parameters].partner;
    if (tokens.spelling(kernel.parameters + 1, close) == "void") return types;
    for (Index first = kernel.parameters + 1, at = first; first < close; at = tokens.after(at)) {
        if (tokens[at] == "<") at = std::max(at, tokens.matching_angle(at));
        if (at < close && tokens[at] != ",") continue;
        types.push_back(host_type(tokens, first, at, 0));
        first = at + 1;
    }
    return types;
}

std::string signature(std::string_view name, const std::vector<std::string>& types) {
    std::string text = fmt::format("uint32_t aclrtlaunch_{}(uint32_t toprope_blocks, void* toprope_stream", name);
    for (size_t i = 0; i < types.size(); ++i) text += fmt::format(", {} toprope_argument{}", types[i], i + 1);
    return text + ")";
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
    constexpr std::string_view kExported = R"(extern "C" __attribute__((weak, visibility("default"))))";
    return fmt::format(
        " {0} {1} {{ return ::toprope::launch_by_name(::toprope::LaunchConfig(::toprope::Site(), \"{2}\", "
        "toprope_blocks, 0, "
        "toprope_stream).called_from(__builtin_return_address(0)), {2}{3}); }} "
        "{0} void toprope_entry_v1_{2}(::toprope::abi::KernelEntry* toprope_entry) {{ static constexpr auto "
        "toprope_kernel = {2}; "
        "*toprope_entry = ::toprope::entry_of(\"{2}\", toprope_kernel); }}",
        kExported, signature(name, types), name, arguments);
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
