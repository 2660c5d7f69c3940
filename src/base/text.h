// Small string helpers.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace toprope {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
// Keeps empty pieces, except after a final separator.
std::vector<std::string_view> split(std::string_view text, char separator);
// The whole text must be a decimal number.
std::optional<long long> parse_integer(std::string_view text);
std::string shell_quoted(std::string_view text);
// Empty when the variable is unset.
std::string environment(const char* name);

inline bool is_one_of(std::string_view text, std::span<const std::string_view> candidates) {
    return std::ranges::find(candidates, text) != candidates.end();
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> candidates) {
    return is_one_of(text, std::span(candidates.begin(), candidates.size()));
}

}  // namespace toprope
