// clang's messages, read and shown again at the user's source.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"

namespace toprope::compiler {

inline constexpr size_t kAbsent = std::string_view::npos;
// What stands before a name that is not declared.
inline constexpr std::string_view kMissingNameLeads[] = {
    "undeclared identifier ", "unknown type name ", "member named ",
    "template named ",        "type named ",        "undeclared template "};

struct Message {
    Place place;  // unknown for a line that is not a diagnostic
    size_t column = 0;
    std::string label;
    std::string text;

    bool is_ours() const;
    bool is_users() const;
    bool says(std::string_view words) const { return text.find(words) != kAbsent; }
};

// Each message, followed by its notes.
std::vector<std::vector<Message>> group_with_notes(std::string_view messages);
// An error inside toprope's templates belongs at the user's call, which one of its notes names.
void move_to_users_line(std::vector<Message>& group);

// The text between the first pair of quotes after `lead`.
std::string_view quoted_after(std::string_view text, std::string_view lead);
// A place's line in the text that clang was given, after macros and rewriting. Empty if there is none.
std::string_view compiled_line(const Place& place, std::string_view compiled);
std::string render(const Message& message, std::string_view compiled);

}  // namespace toprope::compiler
