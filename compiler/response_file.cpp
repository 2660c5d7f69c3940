#include "compiler/response_file.h"

#include <fmt/format.h>

#include <cctype>

#include "common/exit_status.h"
#include "common/files.h"

namespace toprope::compiler {
namespace {

Command words_in(const std::string& file) {
    const std::optional<std::string> content = try_read_file(file);
    if (!content) throw Failure(kExitUsage, fmt::format("cannot read the response file '{}'", file));
    Command words;
    bool in_word = false;
    char quote = 0;
    for (size_t at = 0; at < content->size(); ++at) {
        const char letter = (*content)[at];
        if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            in_word = false;
            continue;
        }
        if (!in_word) words.emplace_back();
        in_word = true;
        if (letter == '\\' && at + 1 < content->size()) {
            words.back() += (*content)[++at];
        } else if (quote == 0 && (letter == '"' || letter == '\'')) {
            quote = letter;
        } else if (quote != 0 && letter == quote) {
            quote = 0;
        } else {
            words.back() += letter;
        }
    }
    if (quote != 0) throw Failure(kExitUsage, fmt::format("{}: a {} quote is never closed", file, quote));
    return words;
}

void expand_into(Command& expanded, std::span<const std::string> arguments, int depth) {
    constexpr int kDeepest = 16;
    for (const std::string& argument : arguments) {
        if (!argument.starts_with('@')) {
            expanded.push_back(argument);
        } else if (depth < kDeepest) {
            expand_into(expanded, words_in(argument.substr(1)), depth + 1);
        } else {
            throw Failure(kExitUsage, fmt::format("the response file '{}' includes itself", argument.substr(1)));
        }
    }
}

}  // namespace

Command expand_response_files(std::span<const std::string> arguments) {
    Command expanded;
    expand_into(expanded, arguments, 0);
    return expanded;
}

}  // namespace toprope::compiler
