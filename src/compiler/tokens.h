// Preprocessed C++ as tokens, and edits to it that keep every line where it was.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"

namespace toprope::compiler {

using Index = int32_t;
inline constexpr Index kNone = -1;

struct Token {
    enum class Kind : uint8_t { Word, Literal, Symbol, End };

    std::string_view text;
    Kind kind = Kind::End;
    uint32_t file = 0;
    uint32_t line = 0;
    Index partner = kNone;  // the other bracket of a pair
    Index parent = kNone;   // the innermost open bracket

    bool is_word() const { return kind == Kind::Word; }
    bool operator==(std::string_view other) const { return text == other; }
};

// `<` and `>` are always single tokens. The text must outlive this.
class Tokens {
public:
    explicit Tokens(std::string_view text);

    // Out of range gives an End token, so that callers may look around freely.
    const Token& operator[](Index at) const { return at >= 0 && at < size() ? tokens_[static_cast<size_t>(at)] : end_; }
    Index size() const { return static_cast<Index>(tokens_.size()); }

    // The token after the one at `at`, or after its whole group if it opens one.
    Index after(Index at) const { return std::max(at, (*this)[at].partner) + 1; }
    // Whether three of this symbol start here with nothing between them.
    bool is_triple(Index at, char symbol) const;
    // The `>` that closes the `<` at `at`, or the reverse. kNone if the statement ends first.
    Index matching_angle(Index at) const;
    // Whether the word is among the tokens from `first` up to but not including `end`.
    bool has(Index first, Index end, std::string_view word) const;
    // Tokens `first` up to but not including `end`, on one line.
    std::string spelling(Index first, Index end) const;

    Place place_of(Index at) const { return {files_[(*this)[at].file], (*this)[at].line}; }
    // Every file that the preprocessor read.
    const std::vector<std::string>& files() const { return files_; }
    std::string_view text() const { return text_; }

private:
    void read_directive(std::string_view line);
    void add(Token::Kind kind, std::string_view spelling);

    std::string_view text_;
    std::vector<Token> tokens_;
    std::vector<std::string> files_{""};
    std::vector<Index> open_;
    uint32_t file_ = 0;
    uint32_t line_ = 1;
    Token end_;
};

// `# 12 "file"`, as the preprocessor writes it. Nothing for any other line.
std::optional<Place> parse_line_marker(std::string_view line);

// Throws a Failure that points at the user's line.
[[noreturn]] void reject(const Tokens& tokens, Index at, const std::string& message);

class Edits {
public:
    explicit Edits(const Tokens& tokens) : tokens_(tokens) {}

    void insert_before(Index at, std::string text);
    void insert_after(Index at, std::string text);
    void replace(Index at, std::string text);
    // Drops tokens `first` up to but not including `end`, with any edits among them.
    void erase(Index first, Index end);

    std::string apply() const;

private:
    struct Edit {
        size_t offset;
        size_t length;
        std::string text;
    };

    void add(Index at, Edit edit);
    size_t offset_of(Index at) const { return static_cast<size_t>(tokens_[at].text.data() - tokens_.text().data()); }

    const Tokens& tokens_;
    std::vector<Edit> edits_;
};

}  // namespace toprope::compiler
