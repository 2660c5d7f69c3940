#include "project/builder/repository.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/source_folders.h"
#include "base/text.h"
#include "compiler/toolchain.h"

namespace toprope::builder {
namespace {

bool is_folder(const fs::path& path) {
    std::error_code error;
    return fs::is_directory(path, error);
}

std::set<fs::path> entries_of(const fs::path& folder) {
    std::error_code error;
    return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

bool names_repository_functions(const fs::path& folder) {
    const std::string text = try_read_file(folder / "CMakeLists.txt").value_or("") +
                             try_read_file(folder / "op_host/CMakeLists.txt").value_or("");
    return fs::exists(folder / "CMakeLists.txt") && text.find("_modules_sources") != std::string::npos;
}

fs::path opbase_for(const fs::path& root, const fs::path& given) {
    const auto is_opbase = [](const fs::path& folder) { return is_folder(folder / "include/op_common"); };
    if (!given.empty() && !is_opbase(given)) {
        throw Failure(kExitUsage, fmt::format("--opbase '{}' is not a checkout of opbase: it has no include/op_common",
                                              given.string()));
    }
    for (const fs::path& folder : {given, root / "../../ops-base", root / "third_party/opbase", root / "../opbase"}) {
        if (!folder.empty() && is_opbase(folder)) return fs::canonical(folder);
    }
    return {};
}

// Empty where the chip has no folder of its own.
std::string tiling_folder(const Notes& notes, const Chip& chip) {
    const auto found = notes.find(fmt::format("tiling-for-{}", chip.family));
    return found != notes.end() ? found->second.front() : "";
}

bool has_part(const fs::path& source, std::string_view part) {
    return source.extension() == ".cpp" && source.stem().string().find(part) != std::string::npos;
}

std::vector<fs::path> tiling_sources(const fs::path& folder, const std::string& chip_folder) {
    const fs::path host = folder / "op_host";
    std::vector<fs::path> sources = is_folder(host) ? paths_under(host) : std::vector<fs::path>();
    std::erase_if(sources, [&](const fs::path& source) {
        if (is_within(source, host / "op_tiling")) return source.extension() != ".cpp";
        return !has_part(source, "_tiling") ||
               (source.parent_path() != host && source.parent_path() != host / chip_folder);
    });
    return sources;
}

// The usual chip, unless the operator has tiling only for others.
const Chip& chip_with_tiling(const fs::path& folder, const Notes& notes) {
    const auto found = std::ranges::find_if(
        chips(), [&](const Chip& chip) { return !tiling_sources(folder, tiling_folder(notes, chip)).empty(); });
    return found != chips().end() ? *found : default_chip();
}

void make_link(const fs::path& target, const fs::path& link) {
    std::error_code error;
    if (!fs::exists(target, error) || fs::read_symlink(link, error) == target) return;
    fs::remove(link, error);
    fs::create_directory_symlink(target, link, error);
    if (error && !fs::exists(link))
        throw Failure(kExitSystemError, fmt::format("cannot write '{}': {}", link.string(), error.message()));
}

}  // namespace

std::string folder_for(const Chip& chip) { return fmt::format("arch{}", chip.architecture->npu_arch / 100); }

void add_library_sources(LibrarySources& library, const fs::path& folder) {
    for (const fs::path& file : entries_of(folder)) {
        if (file.extension() == ".cpp") library.emplace(file.stem().string(), file);
    }
}

std::optional<Repository> Repository::around(const fs::path& folder, const fs::path& opbase) {
    for (fs::path root = folder.parent_path(); names_repository_functions(folder) && root.has_relative_path();
         root = root.parent_path()) {
        if (is_folder(root / "cmake") && (is_folder(root / "common/inc") || is_folder(root / "common/include")))
            return Repository(root, opbase_for(root, opbase));
    }
    if (opbase.empty()) return std::nullopt;
    throw Failure(kExitUsage, fmt::format("--opbase is for an operator inside a checkout such as ops-nn, and no folder "
                                          "above '{}' has its cmake/ and common/",
                                          folder.string()));
}

Notes Repository::notes_on(const fs::path& folder, const Chip& chip, bool with_tests) const {
    if (!find_program("cmake"))
        throw Failure(kExitSystemError, "no cmake is on PATH; install the packages cmake and make");
    const TemporaryDirectory scratch;
    const ProcessResult result = run_process(
        {"cmake", "-DTOPROPE_REPOSITORY=" + root_.string(), "-DTOPROPE_FOLDER=" + folder.string(),
         "-DTOPROPE_NOTES=" + (scratch.path() / "notes").string(), "-DTOPROPE_CHIP_FOLDER=" + folder_for(chip),
         fmt::format("-DTOPROPE_WITH_TESTS={}", with_tests), fmt::format("-DASCEND_COMPUTE_UNIT={}", chip.family), "-P",
         (compiler::toolkit() / "lib/cmake/toprope/Repository.cmake").string()},
        Capture::Both);
    if (result.status != 0) {
        throw Failure(
            kExitCompileError,
            fmt::format("CMake cannot evaluate {}:\n{}", folder.string(),
                        trim(result.text.substr(std::min(result.text.find("CMake Error"), result.text.size())))));
    }
    Notes notes;
    const std::string text = read_file(scratch.path() / "notes");
    for (const std::string_view line : split(text, '\n')) {
        const size_t equals = line.find('=');
        if (equals != std::string_view::npos)
            notes[std::string(line.substr(0, equals))].emplace_back(line.substr(equals + 1));
    }
    return notes;
}

std::optional<fs::path> Repository::find_operator(const std::string& name, const fs::path& neighbour) const {
    std::vector<fs::path> families{neighbour.parent_path()};
    std::ranges::copy(entries_of(root_), std::back_inserter(families));
    for (const fs::path& family : families) {
        if (fs::exists(family / name / "CMakeLists.txt") && family != root_) return family / name;
    }
    return std::nullopt;
}

Command Repository::host_flags() const {
    Command flags;
    for (const char* folder : {"include", "include/op_common", "include/op_common/op_host",
                               "include/op_common/op_graph", "pkg_inc", "pkg_inc/op_common", "include/nnopbase"}) {
        if (!opbase_.empty()) flags.push_back("-I" + (opbase_ / folder).string());
    }
    // Without opbase, the checkout's tiling headers would not compile, so ours come first.
    for (const char* folder :
         {"common/inc", "common/inc/op_host", "common/include", "common/include/op_host", "utils/inc", "."}) {
        if (is_folder(root_ / folder))
            append(flags, {opbase_.empty() ? "-idirafter" : "-I", fs::canonical(root_ / folder).string()});
    }
    // A checkout's logging expects these from its build, or from an older opbase.
    append(flags, {"-DOPS_UTILS_LOG_SUB_MOD_NAME=\"OP_HOST\"", "-DOPS_UTILS_LOG_PACKAGE_TYPE=\"[Custom]\"", "-include",
                   "base/log_types.h"});
    append(flags, {"-idirafter", (compiler::toolkit() / "include/exe_graph").string()});
    return flags;
}

Command Repository::kernel_flags(const fs::path& folder, const Command& dependencies) const {
    const fs::path layout =
        compiler::cache_folder(kLinkedSources, fmt::format("{}\n{}", folder.parent_path().string(), opbase_.string()));
    // From these empty folders, "../NAME" and "../../NAME" lead to the links.
    const fs::path near = layout / "kernels/toprope-here";
    for (const fs::path& made : {near / "toprope-here", layout / "kernels/common"}) make_directories(made);
    make_link(folder / "op_kernel", layout / "kernels" / folder.filename());
    for (const std::string& name : dependencies) {
        if (const std::optional<fs::path> other = find_operator(name, folder))
            make_link(*other / "op_kernel", layout / "kernels" / name);
    }
    make_link(root_ / "common/inc/op_kernel", layout / "kernels/inc");
    for (const fs::path& shared : entries_of(root_ / "common/include/kernel"))
        make_link(shared, layout / "kernels/common" / shared.filename());
    if (!opbase_.empty()) {
        make_link(opbase_ / "pkg_inc/op_common/atvoss", layout / "kernels/common/atvoss");
        make_link(opbase_ / "include/op_common/op_kernel", layout / "kernels/common/op_kernel");
    }
    Command flags;
    for (const fs::path& searched : {near, near / "toprope-here", layout / "kernels", layout / "kernels/common"})
        flags.push_back("-I" + searched.string());
    if (const fs::path catlass = root_ / "third_party/catlass/include"; is_folder(catlass))
        flags.push_back("-I" + catlass.string());
    return flags;
}

void Repository::complete(Project& project, const fs::path& folder) const {
    const Notes own = notes_on(folder, project.chip != nullptr ? *project.chip : default_chip(), false);
    if (project.chip == nullptr) project.chip = &chip_with_tiling(folder, own);
    for (const Chip& chip : chips()) {
        if (tiling_folder(own, chip) == tiling_folder(own, *project.chip)) project.host_families.insert(chip.family);
    }
    project.host_sources.clear();
    std::vector<fs::path> operators{folder};
    Command names;
    for (size_t next = 0; next < operators.size(); ++next) {
        const fs::path one = operators[next];
        Notes notes = next == 0 ? own : notes_on(one, *project.chip, false);
        // The others lend their inference and tiling, and are not defined.
        for (const fs::path& source : entries_of(one / "op_host")) {
            if (has_part(source, "_infershape") ||
                (next == 0 && has_part(source, "_def") && !has_part(source, "_tiling")))
                project.host_sources.push_back(source);
        }
        std::ranges::copy(tiling_sources(one, tiling_folder(notes, *project.chip)),
                          std::back_inserter(project.host_sources));
        add_library_sources(project.library_sources, one / "op_host");
        append(project.host_flags, {"-I" + (one / "op_host").string(), "-I" + one.parent_path().string()});
        for (const std::string& name : notes["dependency"]) {
            const std::optional<fs::path> other = find_operator(name, folder);
            if (!other) {
                throw Failure(kExitUsage, fmt::format("{} depends on {}, which is not in the checkout {}",
                                                      one.filename().string(), name, root_.string()));
            }
            if (std::ranges::count(operators, *other) != 0) continue;
            operators.push_back(*other);
            names.push_back(name);
        }
    }
    append(project.host_flags, host_flags());
    for (const std::string& flag : kernel_flags(folder, names)) project.kernel_flags.emplace_back("ALL", flag);
    for (const char* common : {"common/src", "common/src/op_host", "common/src/tiling_base"})
        add_library_sources(project.library_sources, root_ / common);
    if (opbase_.empty()) {
        project.host_hint = "this checkout's operators also use hicann/opbase; clone it, and name it with --opbase DIR";
        return;
    }
    const fs::path sources = opbase_ / "src/op_common";
    for (const fs::path& part : is_folder(sources) ? paths_under(sources) : std::vector<fs::path>())
        add_library_sources(project.library_sources, part);
    // The one source of opbase that is not named as its header.
    if (const fs::path utilities = sources / "op_host/tiling_util.cpp"; fs::exists(utilities))
        project.library_sources.emplace("tiling_base_util", utilities);
}

}  // namespace toprope::builder
