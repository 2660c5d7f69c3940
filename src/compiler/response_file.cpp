#include "compiler/response_file.h"

#include <fmt/format.h>

#include <cctype>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/input.h"

namespace toprope::compiler {
namespace {

void expand_into(Command& expanded, std::span<const std::string> arguments, int depth) {
    constexpr int kDeepest = 16;
    for (const std::string& argument : arguments) {
        if (!argument.starts_with('@')) {
            expanded.push_back(argument);
        } else if (depth < kDeepest) {
            const std::string file = argument.substr(1);
            if (std::error_code error; !fs::exists(file, error))
                throw Failure(kExitUsage, fmt::format("cannot read the response file '{}'", file));
            expand_into(expanded, words_in(read_text_input(file), file), depth + 1);
        } else {
            throw Failure(kExitUsage, fmt::format("the response file '{}' includes itself", argument.substr(1)));
        }
    }
}

}  // namespace

Command words_in(std::string_view text, std::string_view origin) {
    Command words;
    bool in_word = false;
    char quote = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            in_word = false;
            continue;
        }
        if (!in_word) words.emplace_back();
        in_word = true;
        if (letter == '\\' && at + 1 < text.size()) {
            words.back() += text[++at];
        } else if (quote == 0 && (letter == '"' || letter == '\'')) {
            quote = letter;
        } else if (quote != 0 && letter == quote) {
            quote = 0;
        } else {
            words.back() += letter;
        }
    }
    if (quote != 0) throw Failure(kExitUsage, fmt::format("{}: a {} quote is never closed", origin, quote));
    return words;
}

Command expand_response_files(std::span<const std::string> arguments) {
    Command expanded;
    expand_into(expanded, arguments, 0);
    return expanded;
}

}  // namespace toprope::compiler
