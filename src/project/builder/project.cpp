// Reads an operator project's folders, and what can be read of its CMake files without running them.
#include <fmt/format.h>

#include <sstream>

#include "base/exit_status.h"
#include "base/text.h"
#include "project/builder/builder.h"

namespace toprope::builder {
namespace {

constexpr int kProjectVersion = 1;

bool is_passed_over(const fs::path& folder) {
    const std::string name = folder.filename().string();
    return name.starts_with('.') ||
           is_one_of(name, {"build", "build_out", "tests", "examples", "op_graph", "op_api"}) ||
           fs::exists(folder / "CMakeFiles");
}

// The arguments of each call of a CMake function.
std::vector<Command> calls_in(const fs::path& file, std::string_view function) {
    const std::string whole = try_read_file(file).value_or("");
    std::string text;
    for (const std::string_view line : split(whole, '\n')) text += fmt::format("{} ", line.substr(0, line.find('#')));
    std::vector<Command> calls;
    const std::string start = fmt::format("{}(", function);
    for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
        at += start.size();
        std::istringstream words(text.substr(at, text.find(')', at) - at));
        Command& call = calls.emplace_back();
        for (std::string word; words >> word; call.push_back(word)) {
            std::erase(word, '"');
            for (const std::string_view here : {"${CMAKE_CURRENT_SOURCE_DIR}", "${CMAKE_CURRENT_LIST_DIR}"}) {
                if (const size_t found = word.find(here); found != std::string::npos)
                    word.replace(found, here.size(), file.parent_path().string());
            }
        }
    }
    return calls;
}

// Options that need CMake to evaluate them, or that steer the vendor's code generator, are left out.
void read_kernel_options(const fs::path& file, Project& project) {
    for (const auto& [function, type_at] :
         {std::pair("add_ops_compile_options", 0U), std::pair("npu_op_kernel_options", 1U)}) {
        for (const Command& call : calls_in(file, function)) {
            const auto options = std::ranges::find(call, "OPTIONS");
            if (type_at >= call.size()) continue;
            Command scopes;
            const auto keyword = std::find(call.begin(), options, "COMPUTE_UNIT");
            for (auto unit = keyword == options ? options : keyword + 1; unit != options; ++unit)
                scopes.push_back(scope_named(call[type_at] + '@' + *unit));
            if (scopes.empty()) scopes.push_back(call[type_at]);
            for (auto word = options; word != call.end(); ++word) {
                const bool is_known =
                    word->starts_with("-D") || word->starts_with("-I") || word->starts_with("--cce-auto-sync");
                if (!is_known || word->size() == 2 || word->find('$') != std::string::npos) continue;
                for (const std::string& scope : scopes) project.kernel_flags[scope].push_back(*word);
            }
        }
    }
}

void read_presets(const fs::path& file, Project& project) {
    const Json presets = Json::parse(try_read_file(file).value_or("{}"), nullptr, false, true);
    // A project that says nothing, as those from the vendor's generator, has version 1.
    if (const Json::json_pointer version("/vendor/toprope/format_version");
        presets.is_object() && presets.contains(version) && presets[version] != kProjectVersion) {
        throw Failure(kExitUsage, fmt::format("{} has format version {}, and this toprope reads up to {}",
                                              file.string(), presets[version].dump(), kProjectVersion));
    }
    const auto variable = [&](const char* name) {
        const Json::json_pointer path(fmt::format("/configurePresets/0/cacheVariables/{}", name));
        if (!presets.is_object() || !presets.contains(path)) return std::string();
        const Json value = presets[path].is_object() ? presets[path].value("value", Json()) : presets[path];
        return value.is_string() ? value.get<std::string>() : std::string();
    };
    if (const std::string vendor = variable("vendor_name"); !vendor.empty()) project.vendor = vendor;
    const std::string units = variable("ASCEND_COMPUTE_UNIT");
    for (const std::string_view unit : split(units, ';')) project.families.push_back(operators::family_of(unit));
}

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

std::string scope_named(const std::string& scope) {
    const size_t at = scope.find('@');
    return at == std::string::npos ? scope : scope.substr(0, at + 1) + operators::family_of(scope.substr(at + 1));
}

Project read_project(const fs::path& folder) {
    if (std::error_code error; !fs::is_directory(folder, error))
        throw Failure(kExitUsage, fmt::format("cannot read '{}': there is no such folder", folder.string()));
    const fs::path root = fs::canonical(folder);
    Project project;
    read_presets(root / "CMakePresets.json", project);
    read_kernel_options(root / "CMakeLists.txt", project);
    for (const fs::path& host : paths_under(root)) {
        const fs::path kernel = host.parent_path() / "op_kernel";
        if (host.filename() != "op_host" || !fs::is_directory(host) || !fs::is_directory(kernel)) continue;
        project.kernel_folders.push_back(kernel);
        read_kernel_options(kernel / "CMakeLists.txt", project);
        for (const fs::path& file : paths_under(host)) {
            if (is_one_of(file.extension().string(), {".cpp", ".cc"}) &&
                !file.filename().string().starts_with("aclnn_"))
                project.host_sources.push_back(file);
        }
    }
    if (project.host_sources.empty()) {
        throw Failure(
            kExitUsage,
            fmt::format("'{}' is not an operator project: it needs sources in op_host/, and op_kernel/ beside that",
                        folder.string()));
    }
    return project;
}

}  // namespace toprope::builder
