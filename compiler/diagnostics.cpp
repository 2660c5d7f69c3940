#include "compiler/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "common/exit_status.h"
#include "common/text.h"
#include "compiler/invented_names.h"
#include "compiler/tokens.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

struct Message {
    Place place;  // unknown for a line that is not a diagnostic
    size_t column = 0;
    std::string label;
    std::string text;

    bool is_ours() const { return place.file.starts_with(toolkit().string()); }
    bool is_users() const { return !place.file.empty() && !is_ours() && place.file.find("/include/c++/") == kAbsent; }
};

// file:line:column: label: text
Message parse_message(std::string_view line) {
    for (const std::string_view label : {"fatal error", "error", "warning", "note"}) {
        const size_t at = line.find(fmt::format(": {}: ", label));
        const size_t second = at == kAbsent || at == 0 ? kAbsent : line.rfind(':', at - 1);
        const size_t first = second == kAbsent || second == 0 ? kAbsent : line.rfind(':', second - 1);
        if (first == kAbsent) continue;
        const auto number = parse_integer(line.substr(first + 1, second - first - 1));
        const auto column = parse_integer(line.substr(second + 1, at - second - 1));
        if (!number || !column) continue;
        return {{std::string(line.substr(0, first)), static_cast<uint32_t>(*number)},
                static_cast<size_t>(*column),
                std::string(label == "fatal error" ? "error" : label),
                std::string(line.substr(at + label.size() + 4))};
    }
    return {{}, 0, "", std::string(line)};
}

// The text between the first pair of quotes after `lead`.
std::string_view quoted_after(std::string_view text, std::string_view lead) {
    const size_t at = text.find(fmt::format("{}'", lead));
    if (at == kAbsent) return {};
    text.remove_prefix(at + lead.size() + 1);
    return text.substr(0, text.find('\''));
}

const std::vector<std::string_view>& unimplemented_entries() {
    static const std::string listed = try_read_file(toolkit() / "share" / "unimplemented.txt").value_or("");
    static const std::vector<std::string_view> entries = split(listed, '\n');
    return entries;
}

constexpr std::string_view kMissingNameLeads[] = {
    "undeclared identifier ", "unknown type name ", "member named ",
    "template named ",        "type named ",        "undeclared template "};

// If the message is about something that only tutorials have, makes it say so and name the real thing.
void explain_invention(std::vector<Message>& group) {
    Message& head = group.front();
    std::vector<std::string_view> names{quoted_after(head.text, "unknown target CPU "),
                                        quoted_after(head.text, "call to function ")};
    if (head.text.find("file not found") != kAbsent) names.push_back(quoted_after(head.text, ""));
    // A member that the user's own class lacks is the user's slip, whatever its name.
    const std::string_view owner = quoted_after(head.text, " in ");
    if (owner.empty() || owner.starts_with("ge::")) {
        for (const std::string_view lead : kMissingNameLeads) names.push_back(quoted_after(head.text, lead));
    }
    for (const std::string_view name : names) {
        const std::optional<std::string_view> remedy = real_counterpart(name);
        if (!remedy) continue;
        head.text = fmt::format("{}'{}' is not part of Ascend C or CANN: {}", head.label.empty() ? "error: " : "", name,
                                *remedy);
        group.resize(1);
        return;
    }
}

// Tutorials take `tensor[i]` for an element, which clang reports as a failed conversion or a missing operator.
void explain_tensor_as_element(std::vector<Message>& group) {
    const Message& head = group.front();
    const auto says = [&](std::string_view text) { return head.text.find(text) != kAbsent; };
    const std::string line = head.is_users() ? source_line(head.place).value_or("") : "";
    if (line.find('[') == kAbsent) return;
    const bool is_read = (says("invalid operands to binary expression") || says("no viable conversion from") ||
                          says("from incompatible type")) &&
                         (says("LocalTensor<") || says("GlobalTensor<") || says("toprope::BinaryExpression<"));
    const bool is_written = says("no viable overloaded '='") && std::ranges::any_of(group, [](const Message& note) {
                                return note.is_ours() && note.place.file.ends_with("/tensor.h");
                            });
    if (!is_read && !is_written) return;
    group.resize(1);
    group.push_back({{},
                     0,
                     "",
                     "note: tensor[i] is the tensor from element i on; an element is tensor.GetValue(i), "
                     "and tensor.SetValue(i, value) writes one"});
}

// The documented name that the message says is missing, if toprope lacks it.
std::optional<std::string> unimplemented_name(const Message& message, std::string_view compiled) {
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
        if (is_member ? names_vendor : is_distinctive || compiled.find("using namespace AscendC") != kAbsent)
            return std::string(name);
    }
    return std::nullopt;
}

struct MacroUse {
    std::string name;
    Place place;
    uint32_t last_line;
};

// A macro that is defined has been expanded by now, so these are the missing ones.
std::vector<MacroUse> unimplemented_macros(std::string_view compiled) {
    const Tokens tokens(compiled);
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

// A column counts in the compiled text, so it holds only where macros and rewriting left the line's start alone.
bool column_holds(const Message& message, std::string_view source, std::string_view compiled) {
    if (message.column == 0 || message.column > source.size() + 1) return false;
    Place place;
    for (const std::string_view line : split(compiled, '\n')) {
        if (std::optional<Place> marker = parse_line_marker(line)) {
            place = std::move(*marker);
        } else if (place.line++ == message.place.line && place.file == message.place.file && !trim(line).empty()) {
            return line.substr(0, message.column) == source.substr(0, message.column);
        }
    }
    return compiled.empty();
}

std::string render(const Message& message, std::string_view compiled) {
    if (message.place.file.empty()) return message.text + "\n";
    const std::optional<std::string> source = message.is_users() ? source_line(message.place) : std::nullopt;
    const bool has_column = source && column_holds(message, *source, compiled);
    std::string text = fmt::format("{}:{}{}: {}: {}\n", message.place.file, message.place.line,
                                   has_column ? fmt::format(":{}", message.column) : "", message.label, message.text);
    if (source) text += fmt::format("{:5} | {}\n", message.place.line, *source);
    const bool is_ascii = has_column && std::ranges::none_of(source->substr(0, message.column),
                                                             [](char c) { return (c & 0x80) != 0 || c == '\t'; });
    if (is_ascii) text += fmt::format("{:5} | {:>{}}\n", "", "^", message.column);
    return text;
}

// An error inside toprope's templates belongs at the user's call, which one of its notes names.
void move_to_users_line(std::vector<Message>& group) {
    Message& head = group.front();
    const auto call = std::ranges::find_if(group, &Message::is_users);
    if (!head.is_ours() || call == group.end()) return;
    head.place = call->place;
    head.column = call->column;
    const size_t requirement_end = head.text.find("': ");
    if (head.text.starts_with("static assertion failed") && requirement_end != kAbsent)
        head.text.erase(0, requirement_end + 3);
    const std::string_view instantiated = quoted_after(call->text, "specialization ");
    if (!instantiated.empty()) head.text += fmt::format(" (in {})", instantiated);
    group.erase(group.begin() + 1, call + 1);
}

std::vector<std::vector<Message>> group_with_notes(std::string_view messages) {
    std::vector<std::vector<Message>> groups;
    for (const std::string_view line : split(messages, '\n')) {
        if (line.starts_with("In file included from ")) continue;
        Message message = parse_message(line);
        if (message.label != "note" || groups.empty()) groups.emplace_back();
        if (!message.text.starts_with("expanded from macro") || message.is_users())
            groups.back().push_back(std::move(message));
    }
    std::erase_if(groups, [](const auto& group) { return group.empty(); });
    return groups;
}

}  // namespace

Diagnosis diagnose(std::string_view messages, std::string_view compiled) {
    const auto says = [&](std::string_view text) { return messages.find(text) != kAbsent; };
    const bool is_usage =
        says("error: unknown argument") || says("error: unsupported option") || says("error: invalid value '");
    const std::vector<MacroUse> macros = unimplemented_macros(says("error: ") ? compiled : "");
    Diagnosis diagnosis{"", is_usage ? kExitUsage : kExitCompileError};
    bool has_error = false;
    std::set<std::string> missing;
    std::set<std::string> shown;
    for (std::vector<Message>& group : group_with_notes(messages)) {
        move_to_users_line(group);
        if (group.front().label == "error" || group.front().text.starts_with("error: ")) {
            explain_invention(group);
            explain_tensor_as_element(group);
        }
        Message& head = group.front();
        std::optional<std::string> name;
        if (head.label == "error") {
            name = move_to_macro(head, macros);
            if (!name) name = unimplemented_name(head, compiled);
        }
        if (name) {
            if (!has_error) diagnosis.failure_status = kExitUnimplemented;
            head.text = fmt::format("{} is valid Ascend C that toprope does not implement yet [unimplemented]", *name);
            group.resize(1);
        }
        has_error |= head.label == "error";
        // What follows a missing name is mostly its echo.
        if (diagnosis.failure_status == kExitUnimplemented && (!name || !missing.insert(*name).second)) continue;
        std::string text = render(head, compiled);
        if (!shown.insert(text).second) continue;
        for (const Message& note : std::span(group).subspan(1)) text += render(note, compiled);
        diagnosis.text += text;
    }
    return diagnosis;
}

}  // namespace toprope::compiler
