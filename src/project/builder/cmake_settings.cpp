// Reads what CMake has worked out about a package. Each line is KEY=VALUE, and most values are CMake lists.
#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "compiler/response_file.h"
#include "compiler/toolchain.h"
#include "project/builder/builder.h"
#include "project/builder/source_aliases.h"

namespace toprope::builder {
namespace {

Command items_in(std::string_view list) {
    Command items;
    for (const std::string_view item : split(list, ';')) {
        if (!item.empty()) items.emplace_back(item);
    }
    return items;
}

// A folder such as "op - copy" starts no option.
bool has_second_option(std::string_view item) {
    const size_t at = item.rfind(" -");
    return at != std::string_view::npos && at + 2 < item.size() && item[at + 2] != ' ';
}

// One item may hold several options, as "-DA -DB" or "SHELL:-include a.h" does.
Command options_in(std::string_view list) {
    constexpr std::string_view kShell = "SHELL:";
    Command options;
    for (const std::string& item : items_in(list)) {
        const bool is_shell = item.starts_with(kShell);
        if (is_shell || has_second_option(item) || is_one_of(item.substr(0, 3), {"-I ", "-D "}))
            append(options, compiler::words_in(item.substr(is_shell ? kShell.size() : 0), item));
        else
            options.push_back(item);
    }
    return options;
}

// These suit the project's own compiler and the vendor's libraries, and change no result.
bool is_for_other_tools(std::string_view flag) {
    const bool is_warning = flag.starts_with("-W") && !flag.starts_with("-Wl,") && !flag.starts_with("-Wp,");
    return is_warning || is_one_of(flag, {"-O2", "-O3"}) || flag.starts_with("-D_GLIBCXX_USE_CXX11_ABI") ||
           flag.starts_with("-D_FORTIFY_SOURCE");
}

// The project's host code is meant for g++, and is built by clang.
void drop_flags_that_clang_lacks(Command& flags) {
    Command trial{compiler::clang().path, "-###", "-x", "c++", "-c", "/dev/null"};
    const size_t fixed = trial.size();
    std::ranges::copy_if(flags, std::back_inserter(trial), [](const std::string& flag) {
        return (flag.starts_with("-f") || flag.starts_with("-m")) &&
               !is_one_of(flag, {"-fPIC", "-fstack-protector-strong", "-fvisibility=hidden",
                                 "-fvisibility-inlines-hidden", "-mllvm"});
    });
    if (trial.size() == fixed) return;
    const std::string said = run_process(trial, Capture::Both).text;
    for (const std::string_view line : split(said, '\n')) {
        const std::vector<std::string_view> pieces = split(line, '\'');
        if (pieces.size() > 1 && pieces[0].find("unknown argument") != std::string_view::npos &&
            std::erase(flags, pieces[1]) != 0)
            fmt::print(stderr, "toprope: warning: clang builds the host code, and has no {}\n", pieces[1]);
    }
}

fs::path existing(const fs::path& path) {
    std::error_code error;
    fs::path found = fs::canonical(path, error);
    if (error) {
        throw Failure(kExitUsage, fmt::format("cannot read '{}', which the CMake files name: {}",
                                              path.lexically_normal().string(), error.message()));
    }
    return found;
}

template <class T>
void add_once(std::vector<T>& list, const T& item) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
}

class Reader {
public:
    explicit Reader(Project& project) : project_(project), flags_(&project.host_flags) {}

    void read(std::string_view key, std::string_view value) {
        if (key == "vendor") project_.vendor = value;
        if (key == "base") base_ = existing(value);
        if (key == "caller") caller_ = value;
        if (key == "scopes") scopes_ = items_in(value);
        if (key == "flags-for") flags_ = value.empty() ? &project_.host_flags : &project_.source_flags[existing(value)];
        if (key == "words") add_host_flags("", compiler::words_in(value, "CMAKE_CXX_FLAGS"));
        if (key == "options") add_host_flags("", options_in(value));
        if (key == "includes") add_host_flags("-I", items_in(value));
        if (key == "definitions") add_host_flags("-D", items_in(value));
        if (key == "kernel-options") add_kernel_flags(options_in(value));
        if (key == "place") place_ = fs::path(value).relative_path().lexically_normal();
        for (const std::string& item : items_in(value)) read_item(key, item);
    }

    const Command& needed() const { return needed_; }

private:
    void read_item(std::string_view key, const std::string& item) {
        if (key == "units") add_once(project_.families, family_of(item));
        if (key == "sources") add_once(project_.host_sources, existing(item));
        if (key == "kernel-folders") add_once(project_.kernel_folders, existing(base_ / item));
        if (key == "library-folders") add_once(project_.library_folders, item);
        if (key == "targets") add_once(needed_, item);
        if (key == "kernel-file") {
            for (const std::string& scope : scopes_)
                project_.kernel_sources.emplace_back(scope, existing(base_ / item).string(), base_);
        }
        if (key != "files") return;
        if (place_.string().starts_with(".."))
            throw Failure(kExitUsage, fmt::format("'{}' lies outside the package", place_.string()));
        project_.added_files.emplace(place_, item);
    }

    void add_host_flags(const std::string& prefix, const Command& values) {
        for (const std::string& value : values) {
            if (!is_for_other_tools(prefix + value)) flags_->push_back(prefix + value);
        }
    }

    void add_kernel_flags(Command options) {
        // The chip's compiler warns of other things than this one, and a core has no threads for OpenMP.
        std::erase_if(options, [](const std::string& flag) {
            return flag.starts_with("-Werror") || flag.starts_with("-fopenmp");
        });
        options = with_paths_changed(
            options, [&](const fs::path& path) { return fs::exists(caller_ / path) ? caller_ / path : path; });
        for (const std::string& scope : scopes_) {
            for (const std::string& flag : options) project_.kernel_flags.emplace_back(scope, flag, base_);
        }
    }

    Project& project_;
    Command* flags_;
    fs::path base_;
    fs::path caller_;
    fs::path place_;
    Command scopes_;
    Command needed_;
};

}  // namespace

Command add_cmake_settings(Project& project, const fs::path& file) {
    const std::string text = read_file(file);
    Reader reader(project);
    for (const std::string_view line : split(text, '\n')) {
        const size_t equals = line.find('=');
        if (equals != std::string_view::npos) reader.read(line.substr(0, equals), line.substr(equals + 1));
    }
    drop_flags_that_clang_lacks(project.host_flags);
    for (auto& [source, flags] : project.source_flags) drop_flags_that_clang_lacks(flags);
    return reader.needed();
}

}  // namespace toprope::builder
