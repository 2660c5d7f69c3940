#include "project/generator/commented_json.h"

#include <algorithm>

#include "base/input.h"

namespace toprope::generator {
namespace {

constexpr const char* kSpace = " \t\r\n";
constexpr const char* kIndent = "    ";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

size_t end_of_string(const std::string& text, size_t quote) {
    size_t at = quote + 1;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
}

// Lines stay where they are, so that the parser's messages name the right one.
std::string without_comments(std::string text) {
    const auto blank = [&](size_t begin, size_t end) {
        std::replace_if(text.begin() + begin, text.begin() + end, [](char letter) { return letter != '\n'; }, ' ');
        return end;
    };
    for (size_t at = text.starts_with(kByteOrderMark) ? blank(0, kByteOrderMark.size()) : 0; at < text.size();) {
        if (text[at] == '"')
            at = end_of_string(text, at);
        else if (text.compare(at, 2, "//") == 0)
            at = blank(at, std::min(text.find('\n', at), text.size()));
        else if (text.compare(at, 2, "/*") != 0)
            ++at;
        else if (const size_t close = text.find("*/", at + 2); close != std::string::npos)
            at = blank(at, close + 2);
        else
            break;
    }
    return text;
}

std::string without_trailing_commas(std::string text) {
    for (size_t at = 0; at < text.size(); at = text[at] == '"' ? end_of_string(text, at) : at + 1) {
        if (text[at] != ',' || at == 0) continue;
        // One that follows no value is left for the parser to refuse.
        const size_t before = text.find_last_not_of(kSpace, at - 1);
        if (before == std::string::npos || text[before] == '{' || text[before] == '[') continue;
        const size_t next = text.find_first_not_of(kSpace, at + 1);
        if (next != std::string::npos && (text[next] == '}' || text[next] == ']')) text[at] = ' ';
    }
    return text;
}

std::string dumped(const CommentedJson::Json& value) {
    return value.dump(4, ' ', false, CommentedJson::Json::error_handler_t::replace);
}

}  // namespace

CommentedJson::CommentedJson(std::string text) : text_(std::move(text)) {
    if (without_comments(text_).find_first_not_of(kSpace) == std::string::npos)
        text_ += laid_out(text_.empty() || text_.ends_with('\n') ? "{}\n" : "\n{}\n", "");
    parse();
}

void CommentedJson::parse() {
    bare_ = without_comments(text_);
    const std::string plain = as_utf8(without_trailing_commas(bare_));
    if (const auto excess = excess_in_json(plain)) throw Json::other_error::create(0, "it " + *excess, nullptr);
    value_ = Json::parse(plain);
}

CommentedJson::Span CommentedJson::value_at(size_t from) const {
    const size_t begin = bare_.find_first_not_of(" \t\r\n,:", from);
    if (bare_[begin] == '"') return {begin, end_of_string(bare_, begin)};
    if (bare_[begin] != '{' && bare_[begin] != '[') return {begin, bare_.find_first_of(" \t\r\n,]}", begin)};
    size_t end = begin + 1;
    for (int depth = 1; depth != 0; end = bare_[end] == '"' ? end_of_string(bare_, end) : end + 1)
        depth += bare_[end] == '{' || bare_[end] == '[' ? 1 : bare_[end] == '}' || bare_[end] == ']' ? -1 : 0;
    return {begin, end};
}

std::vector<CommentedJson::Span> CommentedJson::items_of(const Span& container) const {
    std::vector<Span> items;
    for (Span item = value_at(container.begin + 1); item.begin + 1 != container.end; item = value_at(item.end))
        items.push_back(item);
    return items;
}

CommentedJson::Span CommentedJson::span_of(const Pointer& where) const {
    if (where.empty()) return value_at(0);
    const Span parent = span_of(where.parent_pointer());
    const std::vector<Span> items = items_of(parent);
    if (bare_[parent.begin] == '[') return items.at(std::stoul(where.back()));
    // Of two members with one name, the later one counts.
    size_t key = items.size() - 2;
    while (Json::parse(as_utf8(bare_.substr(items.at(key).begin, items.at(key).end - items.at(key).begin))) !=
           where.back())
        key -= 2;
    return items[key + 1];
}

std::string CommentedJson::indent_at(size_t position) const {
    const size_t line = text_.rfind('\n', position) + 1;
    return text_.substr(line, text_.find_first_not_of(" \t", line) - line);
}

std::string CommentedJson::laid_out(const std::string& lines, const std::string& indent) const {
    const std::string line_end = (text_.find("\r\n") != std::string::npos ? "\r\n" : "\n") + indent;
    std::string result;
    for (const char letter : lines) result += letter == '\n' ? line_end : std::string(1, letter);
    return result;
}

void CommentedJson::set(const Pointer& where, const Json& value) {
    if (value_.contains(where)) {
        const Span old = span_of(where);
        text_.replace(old.begin, old.end - old.begin, laid_out(dumped(value), indent_at(old.begin)));
        return parse();
    }
    const Span parent = span_of(where.parent_pointer());
    const std::string outer = indent_at(parent.begin);
    const std::string key = bare_[parent.begin] == '{' ? dumped(where.back()) + ": " : "";
    // It goes behind any comments, and the comma before them.
    const size_t behind = text_.find_last_not_of(kSpace, parent.end - 2) + 1;
    const size_t last = bare_.find_last_not_of(kSpace, parent.end - 2);
    text_.replace(behind, parent.end - 1 - behind,
                  laid_out("\n" + key + dumped(value), outer + kIndent) + laid_out("\n", outer));
    if (last != parent.begin && bare_[last] != ',') text_.insert(last + 1, ",");
    parse();
}

}  // namespace toprope::generator
