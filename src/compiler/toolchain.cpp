#include "compiler/toolchain.h"

#include <fmt/format.h>

#include <set>

#include "base/exit_status.h"
#include "base/process.h"
#include "base/text.h"
#include "compiler/passes.h"

namespace toprope::compiler {
namespace {

// The plug-in is built against its libraries.
constexpr int kClangVersion = 19;

Clang clang_at(const fs::path& path) {
    const fs::path linker = fs::canonical(path).parent_path() / "ld.lld";
    return {path.string(), find_program(linker.string()) ? linker.string() : ""};
}

std::optional<Clang> ask_version(const std::string& name) {
    const std::optional<fs::path> path = find_program(name);
    if (!path) return std::nullopt;
    const std::string text = run_process({path->string(), "--version"}, Capture::Both).text;
    if (text.find(fmt::format("clang version {}.", kClangVersion)) == std::string::npos) return std::nullopt;
    Clang found = clang_at(*path);
    found.banner = text;
    return found;
}

Clang find_clang() {
    if (const std::string chosen = environment("TOPROPE_CLANG"); !chosen.empty()) {
        if (const std::optional<Clang> found = ask_version(chosen)) return *found;
        throw Failure(kExitUsage, fmt::format("TOPROPE_CLANG is '{}', which is not clang++ {}", chosen, kClangVersion));
    }
    if (const auto path = find_program(fmt::format("clang++-{}", kClangVersion))) return clang_at(*path);
    if (const std::optional<Clang> found = ask_version("clang++")) return *found;
    throw Failure(
        kExitSystemError,
        fmt::format(
            "kernels need clang++ {0}, which is not on PATH; install the package clang-{0}, or set TOPROPE_CLANG",
            kClangVersion));
}

// The plug-in reads these.
std::string reference_stamp() {
    std::string stamp;
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(toolkit() / "share" / "reference"), {}))
        stamp += stamp_of(file);
    return stamp;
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

fs::path plugin() { return toolkit() / "lib" / "ascendc_plugin.so"; }

bool is_users_file(std::string_view path) { return origin_of(path, toolkit().native()) == Origin::User; }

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
    static const std::string stamp = stamp_of("/proc/self/exe") + stamp_of(plugin()) + reference_stamp() +
                                     stamp_of(fs::canonical(clang().path)) + stamp_of(clang().linker) + clang().banner +
                                     environment("CCC_OVERRIDE_OPTIONS");
    return stamp;
}

}  // namespace toprope::compiler
