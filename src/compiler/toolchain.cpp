#include "compiler/toolchain.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/process.h"
#include "base/text.h"

namespace toprope::compiler {
namespace {

// Earlier ones compute half in float precision, which changes results.
constexpr int kOldestClang = 16;
constexpr int kTestedClang = 19;
constexpr int kNewestClang = 30;

Clang clang_at(const fs::path& path, int version) {
    const fs::path linker = fs::canonical(path).parent_path() / "ld.lld";
    return {path.string(), version, find_program(linker.string()) ? linker.string() : ""};
}

std::optional<Clang> ask_version(const std::string& name) {
    const std::optional<fs::path> path = find_program(name);
    if (!path) return std::nullopt;
    const std::string text = run_process({path->string(), "--version"}, Capture::Both).text;
    constexpr std::string_view kLabel = "clang version ";
    const size_t at = text.find(kLabel);
    if (at == std::string::npos) return std::nullopt;
    const std::string_view number = std::string_view(text).substr(at + kLabel.size());
    const auto version = static_cast<int>(parse_integer(number.substr(0, number.find('.'))).value_or(0));
    if (version < kOldestClang) return std::nullopt;
    Clang found = clang_at(*path, version);
    found.banner = text;
    return found;
}

Clang find_clang() {
    if (const std::string chosen = environment("TOPROPE_CLANG"); !chosen.empty()) {
        if (const std::optional<Clang> found = ask_version(chosen)) return *found;
        throw Failure(kExitUsage,
                      fmt::format("TOPROPE_CLANG is '{}', which is not clang++ {} or newer", chosen, kOldestClang));
    }
    std::vector<int> versions{kTestedClang};
    for (int version = kNewestClang; version >= kOldestClang; --version) versions.push_back(version);
    for (const int version : versions) {
        if (const auto path = find_program(fmt::format("clang++-{}", version))) return clang_at(*path, version);
    }
    if (const std::optional<Clang> found = ask_version("clang++")) return *found;
    throw Failure(kExitSystemError,
                  fmt::format("kernels need clang++ {} or newer, and none is on PATH; install the package clang-{}, "
                              "or set TOPROPE_CLANG",
                              kOldestClang, kTestedClang));
}

}  // namespace

const fs::path& toolkit() {
    static const fs::path folder = [] {
        fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "toprope";
        if (!fs::exists(path / "include" / "kernel_operator.h")) {
            throw Failure(
                kExitSystemError,
                fmt::format("toprope's files are missing from {}; move bin/ and lib/ together", path.string()));
        }
        return path;
    }();
    return folder;
}

bool is_users_file(std::string_view path) {
    // Packages are installed into the toolkit.
    if (path.find("/op_impl/source/") != std::string_view::npos) return true;
    return !path.starts_with(toolkit().native()) && !path.starts_with('<') && !path.starts_with("/usr/include/") &&
           !path.starts_with("/usr/lib/") && path.find("/include/c++/") == std::string_view::npos;
}

const Clang& clang() {
    static const Clang found = find_clang();
    return found;
}

std::string stamp_of(const fs::path& file) {
    std::error_code error;
    return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, error),
                       fs::last_write_time(file, error).time_since_epoch().count());
}

const std::string& toolchain_stamp() {
    static const std::string stamp = stamp_of("/proc/self/exe") + stamp_of(fs::canonical(clang().path)) +
                                     stamp_of(clang().linker) + clang().banner + environment("CCC_OVERRIDE_OPTIONS");
    return stamp;
}

}  // namespace toprope::compiler
