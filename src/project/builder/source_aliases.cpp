#include "project/builder/source_aliases.h"

#include <fmt/format.h>

#include "base/input.h"
#include "base/text.h"
#include "compiler/toolchain.h"
#include "operator_engine/definitions/package_sources.h"

namespace toprope::builder {
namespace {

constexpr const char* kPackagedToolkit = "/toolkit-of-toprope";

// It stays the same while the files change, so that cached objects stay valid.
std::string alias_of(const fs::path& folder) {
    return fmt::format("sources-{:012x}", std::hash<std::string>()(folder.string()) >> 16U);
}

std::set<fs::path> outermost(const std::set<fs::path>& folders) {
    std::set<fs::path> kept;
    for (const fs::path& folder : folders) {
        if (kept.empty() || !is_within(folder, *kept.rbegin())) kept.insert(folder);
    }
    return kept;
}

fs::path moved(const fs::path& path, const fs::path& from, const fs::path& to) {
    return path == from ? to : to / path.lexically_relative(from);
}

}  // namespace

Command with_paths_changed(Command flags, const PathChange& change) {
    constexpr std::string_view kFolders[] = {"-I", "-isystem", "-iquote", "-idirafter", "-L"};
    constexpr std::string_view kFiles[] = {"-include", "-imacros"};
    // Any other name is searched for.
    const auto is_file = [](const std::string& word) {
        std::error_code error;
        return word.starts_with('/') || fs::is_regular_file(word, error);
    };
    std::string before;
    for (std::string& flag : flags) {
        const std::string last = std::exchange(before, flag);
        const auto starts_flag = [&](std::string_view name) { return flag.starts_with(name) && flag != name; };
        const auto change_from = [&](size_t at) { flag = flag.substr(0, at) + change(flag.substr(at)).string(); };
        const auto* const folder = std::ranges::find_if(kFolders, starts_flag);
        const auto* const file = std::ranges::find_if(kFiles, starts_flag);
        if (is_one_of(last, {"-D", "-U", "-l", "-x", "-mllvm", "-Xclang"})) continue;
        if (is_one_of(last, kFolders) || (!flag.starts_with('-') && is_file(flag)))
            change_from(0);
        else if (folder != std::end(kFolders))
            change_from(folder->size());
        else if (file != std::end(kFiles) && is_file(flag.substr(file->size())))
            change_from(file->size());
    }
    return flags;
}

fs::path resolved(const fs::path& path) {
    std::error_code error;
    const fs::path whole = fs::absolute(path);
    // A link to a file keeps its name, and its neighbours.
    const bool is_file = fs::is_regular_file(whole, error);
    const fs::path folder = fs::weakly_canonical(is_file ? whole.parent_path() : whole, error);
    if (error || is_within(whole.lexically_normal(), compiler::toolkit())) return whole.lexically_normal();
    return is_file ? folder / whole.filename() : folder;
}

fs::path in_this_toolkit(const fs::path& packaged) {
    return is_within(packaged, kPackagedToolkit) ? moved(packaged, kPackagedToolkit, compiler::toolkit()) : packaged;
}

SourceAliases::SourceAliases(const Project& project) {
    const auto add = [&](const fs::path& named) {
        const fs::path path = resolved(named);
        std::error_code error;
        if (compiler::is_users_file((path / "").string()) && fs::exists(path, error))
            folders_.insert(fs::is_directory(path, error) ? path : path.parent_path());
        return named;
    };
    for (const fs::path& folder : project.kernel_folders) {
        add(folder);
        add(folder.parent_path());
    }
    for (const fs::path& source : project.host_sources) add(source);
    for (const KernelSetting& source : project.kernel_sources) add(source.value);
    Command flags = project.flags;
    append(flags, project.host_flags);
    for (const auto& [source, more] : project.source_flags) append(flags, more);
    for (const KernelSetting& flag : project.kernel_flags) flags.push_back(flag.value);
    with_paths_changed(flags, add);
    folders_ = outermost(folders_);
}

bool SourceAliases::covers(const fs::path& file) const {
    return std::ranges::any_of(folders_, [&](const fs::path& folder) { return is_within(file, folder); });
}

Command SourceAliases::flags() const {
    Command flags{"-ffile-compilation-dir=."};
    const auto call = [&](const fs::path& folder, const std::string& alias) {
        flags.push_back(fmt::format("-ffile-prefix-map={}={}/", (folder / "").string(), alias));
    };
    for (const fs::path& folder : folders_) call(folder, alias_of(folder));
    // These two may lie in the author's home as well.
    const fs::path compilers = fs::canonical(compiler::clang().path).parent_path().parent_path();
    if (!is_within(compilers, "/usr") && !covers(compilers)) call(compilers, "/usr");
    call(compiler::toolkit(), "toprope");
    return flags;
}

SourceTrees::SourceTrees(const SourceAliases& aliases, const std::set<std::string>& files)
    : aliased_(aliases.folders()), trees_(aliased_) {
    for (const fs::path file : files) {
        fs::path reached;
        for (const fs::path& step : file) {
            if (step == "..")
                trees_.insert(reached = reached.parent_path());
            else if (step != "." && !step.empty())
                reached /= step;
        }
        // After a link, ".." leads elsewhere.
        if (std::error_code error; !fs::equivalent(reached, file, error)) reached = resolved(file);
        trees_.insert(reached.parent_path());
        files_.insert(reached);
    }
    trees_ = outermost(trees_);
}

void SourceTrees::copy_into(const fs::path& package, Json& manifest) const {
    for (const fs::path& tree : trees_) operators::remember_origin(alias_of(tree), tree);
    for (const fs::path& folder : aliased_)
        manifest["aliases"][alias_of(folder)] = as_utf8(add(package, folder).string());
    for (const fs::path& file : files_) {
        const fs::path packaged = add(package, file);
        write_file(package / operators::kPackagedSources / packaged.relative_path(), read_file(file));
        manifest["sources"].push_back(as_utf8(packaged.string()));
    }
}

fs::path SourceTrees::add(const fs::path& package, const fs::path& path) const {
    if (is_within(path, compiler::toolkit()) && !compiler::is_users_file(path.string()))
        return moved(path, compiler::toolkit(), kPackagedToolkit);
    std::error_code error;
    if (!fs::exists(path, error)) return "/missing" / path.filename();
    const auto tree = std::ranges::find_if(trees_, [&](const fs::path& one) { return is_within(path, one); });
    if (tree == trees_.end()) return path;  // the system's
    fs::path packaged = moved(path, *tree, "/" + alias_of(*tree));
    if (fs::is_directory(path, error))
        make_directories(package / operators::kPackagedSources / packaged.relative_path());
    return packaged;
}

}  // namespace toprope::builder
