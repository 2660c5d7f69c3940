#include "compiler/source_encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

bool is_utf8(std::string_view text) {
    int expected = 0;
    for (const char c : text) {
        const int leading_ones = std::countl_one(static_cast<unsigned char>(c));
        if ((leading_ones == 1) != (expected != 0) || leading_ones > 4) return false;
        expected = leading_ones == 1 ? expected - 1 : std::max(leading_ones - 1, 0);
    }
    return expected == 0;
}

// Whether the comment's last byte is the second half of a GBK character.
bool ends_in_second_byte(std::string_view comment) {
    size_t at = 0;
    while (at + 1 < comment.size()) at += static_cast<unsigned char>(comment[at]) > 0x80 ? 2 : 1;
    return at == comment.size();
}

bool mend(std::string& source) {
    if (is_utf8(source)) return false;
    bool changed = false;
    for (const std::string_view line : split(source, '\n')) {
        const std::string_view comment = trim(line.substr(std::min(line.find("//"), line.size())));
        if (!comment.ends_with('\\') || !ends_in_second_byte(comment)) continue;
        source[static_cast<size_t>(&comment.back() - source.data())] = '?';
        changed = true;
    }
    return changed;
}

}  // namespace

Command mend_gbk_comments(const std::vector<std::string>& files, const fs::path& folder) {
    Command flags;
    for (const std::string& file : files) {
        const bool is_system = file.starts_with("/usr/") && file.find("/include/") != std::string::npos;
        if (is_system || file.starts_with(toolkit().string())) continue;
        std::string source = try_read_file(file).value_or("");
        if (!mend(source)) continue;
        const fs::path copy = folder / std::to_string(flags.size());
        write_file(copy, source);
        append(flags, {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy.string())});
    }
    return flags;
}

}  // namespace toprope::compiler
