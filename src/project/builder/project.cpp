// Finds an operator project's sources and options: CMake's where it has CMake files, and otherwise by folders' names.
#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "project/builder/builder.h"
#include "project/builder/cmake_evaluation.h"

namespace toprope::builder {
namespace {

bool is_passed_over(const fs::path& folder) {
    const std::string name = folder.filename().string();
    return name.starts_with('.') ||
           is_one_of(name, {"build", "build_out", "tests", "examples", "op_graph", "op_api"}) ||
           fs::exists(folder / "CMakeFiles");
}

bool has_operators(const fs::path& folder) {
    return fs::is_directory(folder / "op_host") && fs::is_directory(folder / "op_kernel");
}

bool has_cmake_files(const fs::path& folder) {
    return fs::exists(folder / "CMakeLists.txt") || fs::exists(folder / "CMakePresets.json") ||
           fs::exists(folder / "op_host/CMakeLists.txt") || fs::exists(folder / "op_kernel/CMakeLists.txt");
}

// The package has aclnn functions of its own making.
bool is_left_out(const fs::path& source) {
    return source.filename().string().starts_with("aclnn_") ||
           is_one_of(source.parent_path().filename().string(), {"op_api", "op_graph"});
}

void add_host_sources(Project& project, const fs::path& folder) {
    for (const fs::path& file : paths_under(folder / "op_host")) {
        if (is_one_of(lower_case(file.extension().string()), {".cpp", ".cc", ".cxx"}) &&
            std::ranges::count(project.host_sources, file) == 0)
            project.host_sources.push_back(file);
    }
}

class Finder {
public:
    Finder(fs::path root, bool runs_cmake, std::string vendor)
        : root_(std::move(root)), runs_cmake_(runs_cmake), vendor_(std::move(vendor)) {
        if (has_operators(root_)) remaining_.insert(root_);
        for (const fs::path& path : paths_under(root_)) {
            if (has_operators(path)) remaining_.insert(path);
        }
    }

    Project find() {
        std::set<fs::path> tried;
        while (!remaining_.empty()) {
            // The outermost CMake files come first. Those that do not reach the operators have no say.
            const fs::path operators = *remaining_.begin();
            fs::path folder = root_;
            std::vector<fs::path> way{folder};
            for (const fs::path& step : operators.lexically_relative(root_)) {
                if (step != ".") way.push_back(folder /= step);
            }
            const auto next = std::ranges::find_if(
                way, [&](const fs::path& one) { return runs_cmake_ && !tried.contains(one) && has_cmake_files(one); });
            if (next != way.end()) {
                add_evaluated(*tried.insert(*next).first);
            } else {
                add_host_sources(project_, operators);
                project_.kernel_folders.push_back(operators / "op_kernel");
                remaining_.erase(operators);
            }
        }
        std::erase_if(project_.host_sources, is_left_out);
        return std::move(project_);
    }

private:
    void add_evaluated(const fs::path& folder) {
        const Evaluation evaluation = evaluate_cmake(folder);
        project_.build_folders.push_back(evaluation.workspace);
        const std::string vendor = project_.vendor;
        const Project said = add_packages(evaluation);
        project_.vendor = folder == root_ ? said.vendor : vendor;
        std::erase_if(remaining_, [&](const fs::path& operators) {
            if (!is_within(operators, folder)) return false;
            const bool was_reached = operators == folder || evaluation.visited.contains(operators) ||
                                     evaluation.visited.contains(operators / "op_kernel");
            if (was_reached && said.host_sources.empty()) add_host_sources(project_, operators);
            if (was_reached && said.kernel_folders.empty()) project_.kernel_folders.push_back(operators / "op_kernel");
            // CMake files that list sources have left out the others on purpose.
            return was_reached || !said.host_sources.empty();
        });
    }

    // Returns the name, the sources and the kernels' folders of those that it has added.
    Project add_packages(const Evaluation& evaluation) {
        std::vector<fs::path> files = evaluation.settings;
        const auto is_other = [&](const fs::path& file) { return file.parent_path().filename() != vendor_; };
        if (!std::ranges::all_of(files, is_other)) std::erase_if(files, is_other);
        Project said;
        for (const fs::path& file : files) {
            Project one;
            add_cmake_settings(one, file);
            if (std::ranges::find_first_of(one.host_sources, said.host_sources) != one.host_sources.end()) {
                fmt::print(stderr,
                           "toprope: warning: the package {0} has the sources of {1} and is left out; "
                           "--vendor {0} builds it instead\n",
                           one.vendor, said.vendor);
                continue;
            }
            if (file == files.front()) said.vendor = one.vendor;
            said.host_sources.insert(said.host_sources.end(), one.host_sources.begin(), one.host_sources.end());
            said.kernel_folders.insert(said.kernel_folders.end(), one.kernel_folders.begin(), one.kernel_folders.end());
            build_targets(evaluation, add_cmake_settings(project_, file));
        }
        return said;
    }

    fs::path root_;
    bool runs_cmake_;
    std::string vendor_;
    std::set<fs::path> remaining_;  // the folders with op_host/ and op_kernel/ that have not been added
    Project project_;
};

}  // namespace

std::vector<fs::path> paths_under(const fs::path& folder) {
    std::vector<fs::path> paths;
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::recursive_directory_iterator(); ++entry) {
        if (entry->is_directory() && is_passed_over(entry->path()))
            entry.disable_recursion_pending();
        else
            paths.push_back(entry->path());
    }
    std::ranges::sort(paths);
    return paths;
}

bool is_within(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(path, folder).in2 == folder.end();
}

KernelSetting::KernelSetting(const std::string& scope, std::string text, fs::path folder)
    : type(scope.substr(0, scope.find('@'))),
      family(type == scope ? "" : family_of(scope.substr(type.size() + 1))),
      value(std::move(text)),
      base(std::move(folder)) {}

Project read_project(const fs::path& folder, bool runs_cmake, const std::string& vendor) {
    if (std::error_code error; !fs::is_directory(folder, error))
        throw Failure(kExitUsage, fmt::format("cannot read '{}': there is no such folder", folder.string()));
    Project project = Finder(fs::canonical(folder), runs_cmake, vendor).find();
    if (project.host_sources.empty()) {
        throw Failure(
            kExitUsage,
            fmt::format("'{}' is not an operator project: it needs sources in op_host/, and op_kernel/ beside that",
                        folder.string()));
    }
    return project;
}

}  // namespace toprope::builder
