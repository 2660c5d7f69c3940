#include "compiler/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "base/exit_status.h"
#include "base/text.h"
#include "compiler/chip_lists.h"
#include "compiler/explanations.h"
#include "compiler/passes.h"
#include "compiler/tokens.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

constexpr const char* kNoMain =
    "toprope: error: no source has a main function, so nothing would launch a kernel\n"
    "note: write one as in examples/add.asc, or call the kernel from a Python script with toprope.load\n";

constexpr const char* kOnlyOnHost =
    "toprope: error: host code has the kernel {}, and device code does not\n"
    "note: keep a kernel's name and parameters the same on both sides of an #if on __NPU_ARCH__ or the kind of core\n";

const std::vector<std::string_view>& unimplemented_entries() {
    static const std::string listed = try_read_file(toolkit() / "share" / "unimplemented.txt").value_or("");
    static const std::vector<std::string_view> entries = split(listed, '\n');
    return entries;
}

bool opens_vendors_namespace(const Tokens& tokens) {
    for (Index at = 0; at < tokens.size(); ++at) {
        if (tokens[at] == "using" && tokens[at + 1] == "namespace" &&
            tokens[at + (tokens[at + 2] == "::" ? 3 : 2)] == "AscendC")
            return true;
    }
    return false;
}

// The documented name that the message says is missing, if toprope lacks it.
std::optional<std::string> unimplemented_name(const Message& message, const Tokens& tokens) {
    const std::vector<std::string_view>& entries = unimplemented_entries();
    if (message.text.find("file not found") != kAbsent) {
        const std::string_view header = quoted_after(message.text, "");
        const auto covers = [&](std::string_view entry) {
            return entry.starts_with('<') && header.starts_with(entry.substr(1));
        };
        return std::ranges::any_of(entries, covers) ? std::optional(fmt::format("the header {}", header))
                                                    : std::nullopt;
    }
    for (const std::string_view lead : kMissingNameLeads) {
        const std::string_view name = quoted_after(message.text, lead);
        if (name.empty() || !is_one_of(name, entries)) continue;
        // A word such as Sum may be the user's own slip, unless the source looks for it in the vendor's namespace.
        const bool is_distinctive = name.find_first_of("_ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1) != kAbsent;
        const bool is_member = message.text.find(" in ") != kAbsent;
        const bool names_vendor = message.text.find("AscendC") != kAbsent || message.text.find("Tensor") != kAbsent;
        if (is_member ? names_vendor : is_distinctive || opens_vendors_namespace(tokens)) return std::string(name);
    }
    return std::nullopt;
}

// A name that only other chips have is the user's mistake, whether or not toprope implements it there.
bool explain_other_chip(Message& message, const Tokens& tokens, const Architecture& chip) {
    for (const std::string_view lead : kMissingNameLeads) {
        const std::string_view name = quoted_after(message.text, lead);
        // The table also has words such as `size`, which any program may misspell.
        const bool is_plain_word = !name.empty() && std::islower(static_cast<unsigned char>(name.front())) != 0;
        const bool is_vendors = name.starts_with("asc_") || message.text.find("namespace 'AscendC") != kAbsent ||
                                (!is_plain_word && unimplemented_name(message, tokens));
        const std::optional<std::string> others =
            !name.empty() && is_vendors ? other_chips_with(name, chip) : std::nullopt;
        if (!others) continue;
        message.text = fmt::format("{} does not exist on {}, only on {}", name, chip.name, *others);
        return true;
    }
    return false;
}

struct MacroUse {
    std::string name;
    Place place;
    uint32_t last_line;
};

// A macro that is defined has been expanded by now, so these are the missing ones.
std::vector<MacroUse> unimplemented_macros(const Tokens& tokens) {
    std::vector<MacroUse> uses;
    for (Index at = 0; at < tokens.size(); ++at) {
        const std::string_view word = tokens[at].text;
        const bool looks_like_macro = tokens[at].is_word() && word.find('_') != kAbsent &&
                                      word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == kAbsent &&
                                      is_one_of(tokens[at + 1].text, {"(", "{"});
        if (!looks_like_macro || !is_one_of(word, unimplemented_entries())) continue;
        const Index last = tokens[at + 1] == "(" ? tokens.after(at + 1) - 1 : at;
        uses.push_back({std::string(word), tokens.place_of(at), tokens[last].line});
    }
    return uses;
}

// The compiler takes a missing macro for a call or a declaration, and complains about its arguments instead.
std::optional<std::string> move_to_macro(Message& message, const std::vector<MacroUse>& uses) {
    for (const MacroUse& use : uses) {
        const Place& place = message.place;
        if (place.file != use.place.file || place.line < use.place.line || place.line > use.last_line) continue;
        const size_t offset = source_line(use.place).value_or("").find(use.name);
        message.place = use.place;
        message.column = offset == kAbsent ? 0 : offset + 1;
        return use.name;
    }
    return std::nullopt;
}

}  // namespace

Diagnosis diagnose(std::string_view messages, std::string_view compiled, const Architecture* chip,
                   std::set<std::string>& shown) {
    const auto says = [&](std::string_view text) { return messages.find(text) != kAbsent; };
    const bool is_usage =
        says("error: unknown argument") || says("error: unsupported option") || says("error: invalid value '");
    if (says("undefined symbol: main\n") || says("undefined reference to `main'")) return {kNoMain, kExitCompileError};
    if (const size_t at = messages.find(kKernelSymbolLead); at != kAbsent && says("undefined")) {
        const std::string_view symbol = messages.substr(at + kKernelSymbolLead.size());
        return {fmt::format(kOnlyOnHost, symbol.substr(0, symbol.find(") of ") + 1)), kExitCompileError};
    }
    const Tokens tokens(says("error: ") ? compiled : "");
    const std::vector<MacroUse> macros = unimplemented_macros(tokens);
    Diagnosis diagnosis{"", is_usage ? kExitUsage : kExitCompileError};
    bool has_error = false;
    bool has_foreign_name = false;
    std::set<std::string> missing;
    std::tuple<std::string, uint32_t, size_t> guessed;
    for (std::vector<Message>& group : group_with_notes(messages)) {
        move_to_users_line(group);
        // clang goes on with the name that it guessed, and tries only one of its forms.
        const std::tuple position(group.front().place.file, group.front().place.line, group.front().column);
        if (position == guessed && group.front().text.starts_with("no matching")) continue;
        if (group.front().says("; did you mean '")) guessed = position;
        if (group.front().label == "error" || group.front().text.starts_with("error: ")) explain_invention(group);
        Message& head = group.front();
        std::optional<std::string> name;
        const bool is_foreign = head.label == "error" && chip != nullptr && explain_other_chip(head, tokens, *chip);
        if (is_foreign) {
            group.resize(1);
        } else if (head.label == "error") {
            name = move_to_macro(head, macros);
            if (!name) name = unimplemented_name(head, tokens);
            if (name && chip != nullptr && other_chips_with(*name, *chip)) name.reset();
        }
        if (name) {
            if (!has_error) diagnosis.failure_status = kExitUnimplemented;
            head.text = fmt::format("{} is valid Ascend C that toprope does not implement yet [unimplemented]", *name);
            group.resize(1);
        }
        if (!name && !is_foreign) explain(group, tokens);
        has_foreign_name |= is_foreign;
        has_error |= group.front().label == "error";
        // What follows a missing name is mostly its echo.
        if (diagnosis.failure_status == kExitUnimplemented && (!name || !missing.insert(*name).second)) continue;
        if (has_foreign_name && (!is_foreign || !missing.insert(group.front().text).second)) continue;
        const Message& lead = group.front();
        if (!shown.insert(fmt::format("{}:{}:{}", lead.place.file, lead.place.line, lead.text)).second) continue;
        for (const Message& message : group) diagnosis.text += render(message, compiled);
    }
    return diagnosis;
}

}  // namespace toprope::compiler
