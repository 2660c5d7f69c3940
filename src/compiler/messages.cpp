#include "compiler/messages.h"

#include <fmt/format.h>

#include "base/text.h"
#include "compiler/tokens.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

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

// A column counts in the compiled text, so it holds only where macros and rewriting left the line's start alone.
bool column_holds(const Message& message, std::string_view source, std::string_view compiled) {
    if (message.column == 0 || message.column > source.size() + 1) return false;
    return compiled.empty() ||
           compiled_line(message.place, compiled).substr(0, message.column) == source.substr(0, message.column);
}

}  // namespace

bool Message::is_ours() const { return place.file.starts_with(toolkit().string()); }

bool Message::is_users() const {
    return !place.file.empty() && !is_ours() && place.file.find("/include/c++/") == kAbsent;
}

std::vector<std::vector<Message>> group_with_notes(std::string_view messages) {
    std::vector<std::vector<Message>> groups;
    for (const std::string_view line : split(messages, '\n')) {
        if (line.starts_with("In file included from ")) continue;
        Message message = parse_message(line);
        if ((message.label != "note" && !line.starts_with("note: ")) || groups.empty()) groups.emplace_back();
        if (!message.text.starts_with("expanded from macro") || message.is_users())
            groups.back().push_back(std::move(message));
    }
    std::erase_if(groups, [](const auto& group) { return group.empty(); });
    return groups;
}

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

std::string_view quoted_after(std::string_view text, std::string_view lead) {
    const size_t at = text.find(fmt::format("{}'", lead));
    if (at == kAbsent) return {};
    text.remove_prefix(at + lead.size() + 1);
    return text.substr(0, text.find('\''));
}

std::string_view compiled_line(const Place& place, std::string_view compiled) {
    Place at;
    for (const std::string_view line : split(compiled, '\n')) {
        if (std::optional<Place> marker = parse_line_marker(line))
            at = std::move(*marker);
        else if (at.line++ == place.line && at.file == place.file && !trim(line).empty())
            return line;
    }
    return {};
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

}  // namespace toprope::compiler
