#include "cli/cmake_project.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/journal.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/linked_files.h"
#include "compiler/response_file.h"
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

// Without hidden folders and those of builds.
std::set<fs::path> files_in(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
         entry != fs::end(entry); entry.increment(error)) {
        if (!entry->is_directory(error))
            files.insert(entry->path());
        else if (entry->path().filename().string().starts_with('.') || fs::exists(entry->path() / "CMakeFiles", error))
            entry.disable_recursion_pending();
    }
    return files;
}

// What CMake reads only once, or make never looks at: the tools, their variables, and the defaults of cached options.
std::string settings_of(const std::set<fs::path>& files) {
    std::string text = compiler::toolchain_stamp();
    for (const char* name : {kCheckVariable, compiler::kFlagsVariable, "TOPROPE_SOC", "CC", "CXX", "CFLAGS", "CXXFLAGS",
                             "ASCFLAGS", "LDFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                             "CMAKE_PREFIX_PATH", "CMAKE_BUILD_TYPE", "CMAKE_GENERATOR", "CMAKE_TOOLCHAIN_FILE"})
        text += environment(name) + '\n';
    for (const auto& [variable, usual] : {std::pair("CC", "cc"), std::pair("CXX", "c++")}) {
        const std::string chosen = environment(variable);
        const std::optional<fs::path> program =
            find_program(chosen.empty() ? usual : chosen.substr(0, chosen.find(' ')));
        if (program) text += compiler::stamp_of(fs::canonical(*program));
    }
    for (const fs::path& file : files) {
        if (file.filename() == "CMakeLists.txt" || file.extension() == ".cmake")
            text += try_read_file(file).value_or("");
    }
    return text;
}

// make goes by the time of the last write, which a file that was restored or unpacked has from before the last build.
bool has_backdated_file(const std::set<fs::path>& files, const fs::path& mark) {
    struct stat built{};
    if (stat(mark.c_str(), &built) != 0) return false;
    const auto is_later = [&](const timespec& time) {
        return std::tie(time.tv_sec, time.tv_nsec) > std::tie(built.st_mtim.tv_sec, built.st_mtim.tv_nsec);
    };
    return std::ranges::any_of(files, [&](const fs::path& file) {
        struct stat status{};
        return stat(file.c_str(), &status) == 0 && is_later(status.st_ctim) && !is_later(status.st_mtim);
    });
}

struct Target {
    bool is_program;
    fs::path file;
    fs::path folder;  // where it is linked
};

// By name. They are looked for, since CMake's file API garbles a folder's name that is not UTF-8.
std::map<std::string, fs::path> target_folders(const fs::path& build) {
    std::map<std::string, fs::path> folders;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(build)) {
        const fs::path parent = entry.path().parent_path();
        if (entry.path().extension() == ".dir" && parent.filename() == "CMakeFiles")
            folders[entry.path().stem().string()] = parent.parent_path();
    }
    return folders;
}

// Those that are linked, from CMake's file API.
std::map<std::string, Target> targets_in(const fs::path& build) {
    const fs::path replies = build / ".cmake" / "api" / "v1" / "reply";
    std::map<std::string, fs::path> folders = target_folders(build);
    std::map<std::string, Target> targets;
    for (const fs::directory_entry& entry : fs::directory_iterator(replies)) {
        if (!entry.path().filename().string().starts_with("target-")) continue;
        const json target = json::parse(as_utf8(read_file(entry.path())), nullptr, false);
        if (target.is_discarded())
            throw Failure(kExitSystemError, fmt::format("cannot read CMake's {}", entry.path().string()));
        if (!target.contains("artifacts") || !target.contains("link")) continue;
        const std::string name = target.at("name");
        const fs::path said = build / target.at("paths").at("build").get<std::string>();
        const fs::path file = build / target.at("artifacts").at(0).at("path").get<std::string>();
        const fs::path& folder = folders.try_emplace(name, said).first->second;
        targets[name] = {target.at("type") == "EXECUTABLE", (folder / file.lexically_relative(said)).lexically_normal(),
                         folder};
    }
    return targets;
}

// make does not know which file an -l names. Without make's record of the command, the target is always linked again.
void remove_if_libraries_changed(const std::string& name, const Target& target, const fs::path& build) {
    const std::optional<std::string> command =
        try_read_file(target.folder / "CMakeFiles" / (name + ".dir") / "link.txt");
    std::string stamps;
    for (const fs::path& file : compiler::linked_files(compiler::words_in(command.value_or(""), name), target.folder)) {
        if (!file.native().starts_with(build.native())) stamps += compiler::stamp_of(file);
    }
    const fs::path note = build / "toprope-libraries" / name;
    if (command && try_read_file(note) == stamps) return;
    if (std::error_code error; fs::is_regular_file(target.file, error)) fs::remove(target.file, error);
    write_file(note, stamps);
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
    const std::set<fs::path> files = files_in(folder);
    const compiler::CacheWorkspace workspace("projects", fmt::format("{}\n{}\n{}", fs::canonical(folder).string(),
                                                                     fmt::join(definitions, "\n"), settings_of(files)));
    const fs::path& build = workspace.path();
    write_file(build / ".cmake" / "api" / "v1" / "query" / "codemodel-v2", "");
    Command configure{"cmake", "-S", folder.string(), "-B", build.string(), "--no-warn-unused-cli"};
    append(configure, definitions);
    run_step(configure, "configure", folder);

    std::vector<std::string> names;
    std::vector<fs::path> chosen;
    for (const auto& [name, one] : targets_in(build)) {
        remove_if_libraries_changed(name, one, build);
        if (!one.is_program) continue;
        names.push_back(name);
        if (target.empty() || name == target) chosen.push_back(one.file);
    }
    if (names.empty() && fs::is_directory(folder / "op_kernel")) refuse_operators(folder);
    if (names.empty()) throw Failure(kExitUsage, fmt::format("{} builds no program", folder.string()));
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
    const fs::path mark = build / "toprope-built";
    if (has_backdated_file(files, mark)) make.emplace_back("--clean-first");
    run_step(make, "build", folder);
    write_file(mark, "");
    return chosen;
}

}  // namespace toprope::cli
