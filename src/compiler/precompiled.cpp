#include "compiler/precompiled.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/tokens.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

// Less than this parses as fast as it would load.
constexpr size_t kFewestBytes = 200'000;

// Where the last header of ours or the system's ends, of those that come before the source's own text.
size_t end_of_headers(std::string_view text) {
    const Tokens tokens(text);
    const std::optional<Place> source = parse_line_marker(text.substr(0, text.find('\n')));
    const auto file_of = [&](Index at) -> const std::string& { return tokens.files()[tokens[at].file]; };
    size_t end = 0;
    for (Index at = 1; source && at < tokens.size(); ++at) {
        // The plug-in must see each kernel, and each instance that is launched, as clang reads it.
        if (is_one_of(tokens[at].text, {"__global__", "TOPROPE_LAUNCHER"})) break;
        if (tokens[at].file == tokens[at - 1].file) continue;
        if (tokens[at].parent == kNone && is_users_file(file_of(at)) && !is_users_file(file_of(at - 1))) {
            const auto offset = static_cast<size_t>(tokens[at].text.data() - text.data());
            end = text.rfind("\n# ", offset) + 1;
        }
        if (file_of(at) == source->file) break;
    }
    return end;
}

// A marker may say that it returns to the including file, which the compiler has not seen entered.
std::string without_include_stack(std::string_view text) {
    std::string result;
    for (std::string_view line : split(text, '\n')) {
        if (line.starts_with("# ") && (line.ends_with("\" 1") || line.ends_with("\" 2"))) line.remove_suffix(2);
        result.append(line) += '\n';
    }
    return result;
}

bool make_header(Command command, const fs::path& text, const fs::path& header) {
    const TemporaryDirectory partial(header.parent_path());
    const fs::path output = partial.path() / header.filename();
    append(command, {"-x", "c++-header", "-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates", text.string(),
                     "-o", output.string()});
    const ProcessResult result = run_process(command, Capture::Errors);
    std::error_code error;
    if (result.status == 0 && result.text.empty()) fs::rename(output, header, error);
    return fs::exists(header, error);
}

}  // namespace

std::optional<Precompiled> precompile_headers(const Command& command, std::string_view translated) {
    const std::string_view headers = translated.substr(0, end_of_headers(translated));
    if (headers.size() < kFewestBytes) return std::nullopt;
    try {
        const CacheWorkspace workspace("headers",
                                       fmt::format("{}\n{}\n{}", fmt::join(command, "\n"), toolchain_stamp(), headers));
        const fs::path& folder = workspace.path();
        const fs::path header = folder / "headers.pch";
        std::error_code error;
        if (!fs::exists(header, error)) {
            if (fs::exists(folder / "refused", error)) return std::nullopt;
            if (!fs::exists(folder / "seen", error)) {
                write_file(folder / "seen", "");
                return std::nullopt;
            }
            write_file(folder / "headers.h", headers);
            if (!make_header(command, folder / "headers.h", header)) {
                write_file(folder / "refused", "");
                return std::nullopt;
            }
        }
        return Precompiled{header, without_include_stack(translated.substr(headers.size()))};
    } catch (const Failure&) {
        return std::nullopt;
    }
}

}  // namespace toprope::compiler
