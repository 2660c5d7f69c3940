// The host code is compiled once and linked twice: first to ask it what it defines, then with its aclnn functions.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <future>
#include <mutex>

#include "base/exit_status.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/toolchain.h"
#include "project/builder/aclnn_source.h"
#include "project/builder/kernel.h"
#include "project/builder/prototypes.h"

namespace toprope::builder {
namespace {

constexpr const char* kSetEnvironment = R"sh(#!/bin/bash
# Source this to use the package, wherever it lies.
toprope_package=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ASCEND_CUSTOM_OPP_PATH=$toprope_package${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}
export LD_LIBRARY_PATH=$toprope_package/op_api/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset toprope_package
)sh";

constexpr const char* kUninstall = R"sh(#!/bin/bash
# Removes this package.
set -eu
package=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
[ -f "$package/toprope-package.json" ] || { echo "$0: error: $package is not a package" >&2; exit 64; }
if extra=$(cd "$package" && find . ! -type d | grep -m1 -avxFf scripts/files.txt); then
    echo "$0: error: $package/${extra#./} is not part of the package, and would be lost; move it" >&2
    exit 64
fi
name=${package##*/}
config=${package%/*}/config.ini
[ ! -f "$config" ] || sed -i -E "/^load_priority/{s/([=,]) *$name *(,|\$)/\1/;s/,\$//}" "$config"
rm -rf "$package"
)sh";

// The first failure ends the work, so that one mistake is not shown once for every type.
void in_parallel(size_t count, const std::function<void(size_t)>& job) {
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        try {
            for (size_t i = next++; i < count; i = next++) job(i);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) worker.get();
}

compiler::Options host_options(const Project& project, const std::vector<fs::path>& more_sources) {
    // The vendor's build optimises, and published tiling code relies on that to fill variables that it sometimes sets.
    Command flags{"-shared",
                  "-O1",
                  "-Wsometimes-uninitialized",
                  "-g0",
                  "-fvisibility=hidden",
                  "-Wno-format-security",
                  "-U__CCE_AICORE__",
                  "-U__NPU_ARCH__"};
    for (const fs::path& folder : project.kernel_folders)
        append(flags, {"-I" + (folder.parent_path() / "op_host").string(), "-I" + folder.string(),
                       "-I" + folder.parent_path().string()});
    append(flags, project.host_sources);
    append(flags, more_sources);
    append(flags, project.flags);
    append(flags, project.host_flags);
    flags.emplace_back("-Wl,-z,defs");
    compiler::Options options = compiler::parse_options(flags);
    options.rewrite.checked = false;
    options.names_chip = false;
    return options;
}

// In another process, since the user's constructors run.
Json describe(const fs::path& library) {
    const fs::path output = fs::path(library) += ".json";
    const ProcessResult result = run_process(
        {(compiler::toolkit() / "bin/toprope").string(), "describe-host", library.string(), output.string()});
    if (result.status != 0)
        throw Failure(kExitCompileError, result.signal != 0 ? "the code in op_host/ crashed as it was loaded" : "");
    Json described = Json::parse(read_file(output));
    if (described["operators"].empty())
        throw Failure(kExitCompileError, "no source in op_host/ registers an operator with OP_ADD");
    return described;
}

// The structs registered for the type, or for the type and a key.
std::string tiling_structs(const Json& structs, const std::string& type) {
    std::vector<std::string> lines;
    for (const auto& entry : structs.items()) {
        const std::string& owner = entry.key();
        if (owner != type && !owner.starts_with(type + '_')) continue;
        const std::string text = entry.value();
        for (const std::string_view line : split(text, '\n')) {
            if (line.ends_with(';') && std::ranges::count(lines, line) == 0) lines.emplace_back(line);
            if (!line.ends_with(';') && owner == type)
                lines.push_back(fmt::format("using TopropeDefaultTiling = {};", line));
        }
    }
    return fmt::format("{}\n", fmt::join(lines, "\n"));
}

Recipe recipe_for(const Project& project, const Json& described, const std::string& type) {
    Recipe recipe{described["operators"][type],
                  {project.kernel_folders.begin(), project.kernel_folders.end()},
                  "",
                  project.flags,
                  tiling_structs(described["structs"], type)};
    for (const std::string& owner : {std::string("ALL"), type}) {
        const auto family_in = [&](const std::string& scope) {
            return scope.starts_with(owner + '@') ? scope.substr(owner.size() + 1) : "";
        };
        for (const auto& [scope, source] : project.kernel_sources) {
            if (scope == owner) recipe.source = source.string();
            if (!family_in(scope).empty()) recipe.family_sources[family_in(scope)] = source.string();
        }
        for (const auto& [scope, flags] : project.kernel_flags) {
            if (scope == owner) append(recipe.flags, flags);
            if (!family_in(scope).empty()) append(recipe.family_flags[family_in(scope)], flags);
        }
    }
    return recipe;
}

const Chip& chip_for(const Project& project, const Definition& definition) {
    std::vector<std::string> families = project.families;
    if (project.chip != nullptr) families = {operators::family_of(project.chip->name)};
    families.push_back(operators::family_of(default_chip().name));
    append(families, definition.families);
    for (const std::string& family : families) {
        for (const Chip& chip : chips()) {
            if (operators::family_of(chip.name) == family && definition.runs_on(family)) return chip;
        }
    }
    if (definition.families.empty())
        throw Failure(kExitCompileError, fmt::format("{} lists no chip; call AICore().AddConfig", definition.type));
    throw Failure(kExitUnimplemented, fmt::format("{} lists only {}, which is not implemented yet", definition.type,
                                                  fmt::join(definition.families, ", ")));
}

// Builds the kernels into the package, and notes them and their sources in the manifest.
void add_kernels(const Project& project, Json& manifest, const fs::path& package) {
    struct Job {
        std::string type;
        Recipe recipe;
        const Chip* chip;
        size_t combination;
        bool needs_key = false;
        bool uses_types = false;
        std::string library{};
    };
    std::vector<Job> jobs;
    for (const auto& entry : manifest["operators"].items()) {
        const Recipe recipe = entry.value()["recipe"];
        const Chip& chip = chip_for(project, operators::read_definition(recipe.definition, ""));
        const size_t count =
            operators::read_definition(recipe.definition, operators::family_of(chip.name)).combinations;
        for (size_t i = 0; i < (project.builds_kernels ? count : 1); ++i)
            jobs.push_back({entry.key(), recipe, &chip, i});
    }
    std::mutex mutex;
    std::set<std::string> sources;
    std::map<std::string, std::string> libraries;  // by translated text
    const auto build = [&](Job& job) {
        const KernelUnit unit = translate_kernel(job.recipe, "", *job.chip, job.combination, std::nullopt, false);
        std::unique_lock lock(mutex);
        sources.insert(unit.files.begin(), unit.files.end());
        job.needs_key = unit.needs_key;
        job.uses_types = unit.uses_types;
        if (unit.needs_key || !project.builds_kernels) return;
        const auto [library, is_new] = libraries.try_emplace(
            job.type + unit.translation.text + unit.translation.cube_text,
            fmt::format("op_impl/kernel/{}_{}.so", operators::snake_case(job.type), job.combination));
        job.library = library->second;
        lock.unlock();
        if (is_new) write_file(package / job.library, read_file(kernel_library(unit)));
    };
    // An operator's first combination tells whether the others can differ from it.
    in_parallel(jobs.size(), [&](size_t i) {
        if (jobs[i].combination == 0) build(jobs[i]);
    });
    in_parallel(jobs.size(), [&](size_t i) {
        if (jobs[i].combination == 0) return;
        const Job& first = jobs[i - jobs[i].combination];
        if (first.uses_types)
            build(jobs[i]);
        else
            jobs[i].library = first.library;
    });
    for (const Job& job : jobs) {
        Json& entry = manifest["operators"][job.type];
        entry["family"] = operators::family_of(job.chip->name);
        entry["kernels"].push_back(job.library);
        if (job.combination == 0) entry["uses_types"] = job.uses_types;
        entry["is_built_by_key"] = job.needs_key || entry.value("is_built_by_key", false);
    }
    for (Json& entry : manifest["operators"]) {
        if (entry["is_built_by_key"].get<bool>() || !project.builds_kernels) entry["kernels"].clear();
    }
    // Another chip may include other files.
    for (const fs::path& folder : project.kernel_folders) {
        make_directories(package / kPackagedSources / folder.relative_path());
        for (const fs::path& file : paths_under(folder)) {
            if (fs::is_regular_file(file) &&
                is_one_of(file.extension().string(), {".h", ".hpp", ".cpp", ".cc", ".asc", ".inc"}))
                sources.insert(file.string());
        }
    }
    for (const fs::path source : sources)
        write_file(package / kPackagedSources / source.relative_path(), read_file(source));
    manifest["sources"] = sources;
}

// By this list, whatever replaces or removes a package knows a file that the user has put into it.
constexpr const char* kFileList = "scripts/files.txt";

std::set<std::string> files_in(const fs::path& package) {
    std::set<std::string> files{std::string("./") + kFileList};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(package)) {
        if (entry.is_symlink() || !entry.is_directory())
            files.insert("./" + entry.path().lexically_relative(package).string());
    }
    return files;
}

void refuse_added_files(const fs::path& package) {
    const std::optional<std::string> list = try_read_file(package / kFileList);
    if (!list) return;
    std::set<std::string> added = files_in(package);
    for (const std::string_view file : split(*list, '\n')) added.erase(std::string(file));
    if (!added.empty()) {
        throw Failure(kExitUsage, fmt::format("'{}' is not part of the package, and would be lost; move it",
                                              (package / *added.begin()).lexically_normal().string()));
    }
}

// Only a package is ever replaced, or empty folders, which build tools make for their outputs.
void check_replaceable(const fs::path& folder) {
    std::error_code error;
    if (!fs::exists(folder, error)) return;
    if (fs::exists(folder / operators::kManifestName, error)) return refuse_added_files(folder);
    const auto is_folder = [](const fs::directory_entry& entry) { return entry.is_directory(); };
    if (!fs::is_directory(folder) || !std::ranges::all_of(fs::recursive_directory_iterator(folder), is_folder))
        throw Failure(
            kExitUsage,
            fmt::format("'{}' exists and is not a package that toprope built; move it, or choose another place",
                        folder.string()));
}

void put_in_place(const fs::path& staged, const fs::path& folder) {
    write_file(staged / kFileList, fmt::format("{}\n", fmt::join(files_in(staged), "\n")));
    check_replaceable(folder);
    if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0) return;
    if (fs::exists(folder)) fs::rename(folder, fs::path(staged) += ".old");
    fs::rename(staged, folder);
}

}  // namespace

std::string describe_host_library(const fs::path& library) {
    void* const runtime = dlopen((compiler::toolkit() / "lib64/libtoprope.so").c_str(), RTLD_NOW);
    if (runtime == nullptr) throw Failure(kExitSystemError, dlerror());
    const char* const text =
        reinterpret_cast<const char* (*)(const char*)>(dlsym(runtime, "topropeDescribeLibrary"))(library.c_str());
    if (text == nullptr)
        throw Failure(kExitCompileError,
                      "no source in op_host/ registers an operator with OP_ADD, or its code cannot be loaded");
    return text;
}

Built build_package(const Project& project, const fs::path& folder) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
    };
    if (project.vendor.empty() || !std::ranges::all_of(project.vendor, is_plain))
        throw Failure(kExitUsage,
                      fmt::format("the vendor's name '{}' may hold only letters, digits, '_' and '-'", project.vendor));
    check_replaceable(folder);
    const compiler::Options options = host_options(project, {});
    const compiler::Steps steps(options);
    std::vector<std::string> objects(project.host_sources.size());
    Built built;
    std::mutex mutex;
    in_parallel(objects.size(), [&](size_t i) {
        const compiler::Translation translation = steps.translate(options.inputs[i], "");
        objects[i] = compiler::cached_object(steps, options.inputs[i], translation);
        const compiler::Tokens tokens(translation.text);
        const std::scoped_lock lock(mutex);
        for (const std::string& file : tokens.files()) {
            if (compiler::is_users_file(file) && fs::is_regular_file(file)) built.inputs.insert(fs::absolute(file));
        }
    });
    const TemporaryDirectory scratch;
    steps.link(objects, (scratch.path() / "host.so").string());
    const Json described = describe(scratch.path() / "host.so");

    make_directories(folder.parent_path());
    const TemporaryDirectory staging(folder.parent_path());
    const fs::path package = staging.path() / "package";
    for (const char* part : {"op_api/include", "op_api/lib", "op_proto/inc"}) make_directories(package / part);
    Json manifest{
        {"format_version", operators::kManifestVersion}, {"toprope", TOPROPE_VERSION}, {"vendor", project.vendor}};
    std::string functions;
    for (const auto& entry : described["operators"].items()) {
        const std::string& type = built.types.emplace_back(entry.key());
        manifest["operators"][type]["recipe"] = recipe_for(project, described, type);
        if (!project.has_aclnn) continue;
        const AclnnSource source = aclnn_source(operators::read_definition(entry.value(), ""), "&__dso_handle");
        write_file(package / fmt::format("op_api/include/aclnn_{}.h", operators::snake_case(type)), source.header);
        functions += source.definitions;
    }
    write_prototypes(described["operators"], project.vendor == "built-in", package);
    add_kernels(project, manifest, package);
    const std::string id =
        fmt::format("{:016x}", std::hash<std::string>()(fmt::format("{}{}", manifest.dump(), fmt::join(objects, " "))));
    manifest["id"] = id;

    const fs::path generated = scratch.path() / "aclnn.cpp";
    write_file(generated,
               fmt::format("#include \"toprope/host/registration.h\"\n#include \"toprope/operators.h\"\n"
                           "static const bool kNamed = (toprope::register_host_text(&__dso_handle, \"\", "
                           "toprope::HostText::Definition, \"{}\"), true);\n"
                           "#pragma GCC visibility push(default)\nextern \"C\" {{\n{}}}\n#pragma GCC visibility pop\n",
                           id, functions));
    compiler::Options whole = host_options(project, {generated});
    whole.common.emplace_back("-O2");  // for tail calls
    const compiler::Steps last(whole);
    const compiler::Input& input = whole.inputs[objects.size()];
    objects.push_back((scratch.path() / "aclnn.o").string());
    last.compile(input, last.translate(input, ""), objects.back());
    last.link(objects, (package / "op_api/lib/libcust_opapi.so").string());
    write_file(package / "bin/set_env.bash", kSetEnvironment);
    write_file(package / "scripts/uninstall.sh", kUninstall);
    for (const auto& [place, file] : project.added_files) {
        write_file(package / place / file.filename(), read_file(file));
        built.inputs.insert(file);
    }
    built.inputs.merge(manifest["sources"].get<std::set<std::string>>());
    write_file(package / operators::kManifestName, manifest.dump(1) + '\n');
    put_in_place(package, folder);
    return built;
}

}  // namespace toprope::builder
