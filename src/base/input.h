// Limits on what toprope reads, far above any real use. docs/robustness.md lists them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace toprope {

// For a description or a list of rules or flags.
inline constexpr size_t kMostInputBytes = size_t{4} << 20U;
// For a source, before and after preprocessing.
inline constexpr size_t kMostSourceBytes = size_t{128} << 20U;
inline constexpr size_t kDeepestJson = 64;

// Stops at the limit, so that an endless file is refused too. Throws a Failure that names the path and the cause.
std::string read_input(const std::filesystem::path& path, size_t most_bytes = kMostInputBytes);

// The same for a file of words or settings, without its byte order mark. One in UTF-16 is refused.
std::string read_text_input(const std::filesystem::path& path);

// For the JSON parser, which takes only UTF-8: other bytes, as in a GBK description, are replaced.
std::string as_utf8(const std::string& text);
// What a JSON exception says, without the library's label.
std::string json_fault(const std::exception& error);

// Why `text` must not be parsed as JSON, as in "nests more than 64 levels deep". Copying, comparing and printing a
// value all recurse. Faults of syntax are left to the parser.
std::optional<std::string> excess_in_json(std::string_view text);

}  // namespace toprope
