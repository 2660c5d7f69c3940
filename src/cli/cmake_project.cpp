#include "cli/cmake_project.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/exit_status.h"
#include "base/journal.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

using nlohmann::json;

void run_step(const Command& command, const char* step, const fs::path& project) {
    const ProcessResult result = run_process(command, Capture::Both);
    if (result.status != 0 || result.text.find("warning:") != std::string::npos) fmt::print(stderr, "{}", result.text);
    if (result.status == 0) return;
    const bool is_missing = result.text.find("[unimplemented]") != std::string::npos ||
                            result.text.find("not implemented yet") != std::string::npos;
    throw Failure(is_missing ? kExitUnimplemented : kExitCompileError,
                  fmt::format("{} does not {}", project.string(), step));
}

Command definitions_for(const Command& flags) {
    const compiler::Options options = compiler::parse_options(flags);
    Command definitions{fmt::format("-DASCEND_CANN_PACKAGE_PATH={}", compiler::toolkit().string()),
                        fmt::format("-DSOC_VERSION={}", options.chip->name)};
    for (const std::string& flag : flags) {
        if (flag.starts_with("--npu-arch"))
            definitions.push_back(fmt::format("-DCMAKE_ASC_ARCHITECTURES={}", options.chip->architecture->name));
    }
    std::string for_kernels;
    std::string for_host;
    for (const std::string& flag : flags) for_kernels += " " + shell_quoted(flag);
    for (size_t i = 0; i + 1 < options.preprocess.size(); ++i) {
        if (options.preprocess[i] == "-I") for_host += " " + shell_quoted("-I" + options.preprocess[i + 1]);
        if (options.preprocess[i] != "-D") continue;
        const std::string definition = "-D" + options.preprocess[i + 1];
        for_host += " " + shell_quoted(definition);
        if (definition.find('=') != std::string::npos) definitions.push_back(definition);
    }
    definitions.insert(definitions.begin(), {"-DCMAKE_ASC_FLAGS=" + for_kernels, "-DCMAKE_CXX_FLAGS=" + for_host});
    return definitions;
}

// From CMake's file API.
std::map<std::string, fs::path> programs_in(const fs::path& build) {
    const fs::path replies = build / ".cmake" / "api" / "v1" / "reply";
    std::map<std::string, fs::path> programs;
    for (const fs::directory_entry& entry : fs::directory_iterator(replies)) {
        if (!entry.path().filename().string().starts_with("target-")) continue;
        const json target = json::parse(read_file(entry.path()));
        if (target.at("type") != "EXECUTABLE" || !target.contains("artifacts")) continue;
        programs[target.at("name").get<std::string>()] =
            build / target.at("artifacts").at(0).at("path").get<std::string>();
    }
    return programs;
}

[[noreturn]] void refuse_operators(const fs::path& folder) {
    throw Failure(kExitUsage,
                  fmt::format("{0} is an operator project, and has no program to run; 'toprope test {0}' runs "
                              "it under the checker, and toprope.load calls it from Python",
                              folder.string()));
}

}  // namespace

std::vector<fs::path> build_cmake_project(const fs::path& folder, const Command& flags, const std::string& target) {
    if (fs::is_directory(folder / "op_kernel") && !fs::exists(folder / "CMakeLists.txt")) refuse_operators(folder);
    if (!fs::exists(folder / "CMakeLists.txt")) {
        throw Failure(
            kExitUsage,
            fmt::format("'{}' is a folder without a CMakeLists.txt; name its source files instead", folder.string()));
    }
    const Command definitions = definitions_for(compiler::with_absolute_folders(flags));
    const compiler::CacheWorkspace workspace(
        "projects", fmt::format("{}\n{}\n{}", fs::canonical(folder).string(), fmt::join(definitions, "\n"),
                                environment(kCheckVariable)));
    const fs::path& build = workspace.path();
    write_file(build / ".cmake" / "api" / "v1" / "query" / "codemodel-v2", "");
    Command configure{"cmake", "-S", folder.string(), "-B", build.string(), "--no-warn-unused-cli"};
    append(configure, definitions);
    run_step(configure, "configure", folder);

    const std::map<std::string, fs::path> programs = programs_in(build);
    std::vector<std::string> names;
    std::vector<fs::path> chosen;
    for (const auto& [name, path] : programs) {
        names.push_back(name);
        if (target.empty() || name == target) chosen.push_back(path);
    }
    if (programs.empty() && fs::is_directory(folder / "op_kernel")) refuse_operators(folder);
    if (programs.empty()) throw Failure(kExitUsage, fmt::format("{} builds no program", folder.string()));
    if (chosen.empty())
        throw Failure(kExitUsage, fmt::format("{} has no program '{}'; it has {}", folder.string(), target,
                                              fmt::join(names, ", ")));
    Command make{"cmake",
                 "--build",
                 build.string(),
                 "--parallel",
                 std::to_string(std::max(1U, std::thread::hardware_concurrency())),
                 "--target"};
    append(make, target.empty() ? names : Command{target});
    run_step(make, "build", folder);
    return chosen;
}

}  // namespace toprope::cli
