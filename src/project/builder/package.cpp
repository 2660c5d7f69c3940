// The host code is compiled once and linked twice: first to ask it what it defines, then with its aclnn functions.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <mutex>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/linked_files.h"
#include "compiler/toolchain.h"
#include "operator_engine/definitions/definition_rules.h"
#include "project/builder/aclnn_source.h"
#include "project/builder/host_options.h"
#include "project/builder/in_parallel.h"
#include "project/builder/kernel.h"
#include "project/builder/onnx_plugins.h"
#include "project/builder/packaged_kernels.h"
#include "project/builder/prototypes.h"
#include "project/builder/scripts.h"

namespace toprope::builder {
namespace {

Command host_flags(const Project& project, const SourceAliases& aliases) {
    // The vendor's build optimises, and published tiling code relies on that to fill variables that it sometimes sets.
    Command flags{"-shared", "-O1", "-Wsometimes-uninitialized", "-fvisibility=hidden", "-Wno-format-security"};
    append(flags, {"-gdwarf-4", "-gline-tables-only"});  // for the report of a crash
    for (const fs::path& folder : project.kernel_folders)
        append(flags, {"-I" + (folder.parent_path() / "op_host").string(), "-I" + folder.string(),
                       "-I" + folder.parent_path().string()});
    append(flags, project.flags);
    append(flags, project.host_flags);
    append(flags, aliases.flags());
    flags.emplace_back("-Wl,-z,defs");
    return flags;
}

void link_host(const std::vector<std::string>& objects, Command flags, const Command& run_paths,
               const fs::path& output) {
    for (const std::string& folder : run_paths) append(flags, {"-Xlinker", "-rpath=" + folder});
    const compiler::Options options = host_options({objects.begin(), objects.end()}, flags);
    compiler::Steps(options).link({}, output.string());
}

std::vector<std::string> compile_host(const Project& project, const std::vector<fs::path>& sources,
                                      const Command& flags, std::set<std::string>& inputs) {
    std::vector<std::string> objects(sources.size());
    std::mutex mutex;
    in_parallel(objects.size(), [&](size_t i) {
        const fs::path& source = sources[i];
        Command own = flags;
        if (project.source_flags.contains(source)) append(own, project.source_flags.at(source));
        const compiler::Options options = host_options({source}, own);
        const compiler::Steps steps(options);
        const compiler::Translation translation = compiler::translate(options, options.inputs.front(), "");
        objects[i] = compiler::cached_object(steps, options.inputs.front(), translation);
        const compiler::Tokens tokens(translation.text);
        const std::scoped_lock lock(mutex);
        for (const std::string& file : tokens.files()) {
            if (compiler::is_users_file(file) && fs::is_regular_file(file)) inputs.insert(fs::absolute(file));
        }
    });
    return objects;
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
    for (const Json& registered : described["operators"]) operators::refuse_broken_definition(registered);
    return described;
}

std::string text_of(const Json& manifest) {
    for (const Json& value : manifest.flatten()) {
        if (!value.is_string()) continue;
        if (const std::string text = value; as_utf8(text) != text) {
            throw Failure(kExitUsage,
                          fmt::format("'{}' is not UTF-8, so a package cannot record it; rename the file, or "
                                      "save the option as UTF-8",
                                      text));
        }
    }
    return manifest.dump(1) + '\n';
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

compiler::Options host_options(const std::vector<fs::path>& sources, const Command& flags) {
    Command arguments(sources.begin(), sources.end());
    append(arguments, with_paths_changed(flags, resolved));
    compiler::Options options = compiler::parse_options(arguments);
    options.hooks = compiler::Hooks::Never;
    options.is_host_code = true;
    options.names_chip = false;
    options.has_run_path = false;  // a program that calls operators has loaded the library already
    return options;
}

std::vector<fs::path> take_needed(const LibrarySources& library, const std::set<std::string>& included,
                                  std::set<fs::path>& taken) {
    std::vector<fs::path> needed;
    for (const fs::path file : included) {
        if (file.extension() != ".h" || !compiler::is_users_file(file.native())) continue;
        for (auto [entry, end] = library.equal_range(file.stem().string()); entry != end; ++entry) {
            if (taken.insert(entry->second).second) needed.push_back(entry->second);
        }
    }
    return needed;
}

HostCode compile_host_code(const Project& project) {
    const Command flags = host_flags(project, SourceAliases(project));
    HostCode code{{}, {project.host_sources.begin(), project.host_sources.end()}, {}};
    try {
        for (std::vector<fs::path> sources = project.host_sources; !sources.empty();
             sources = take_needed(project.library_sources, code.inputs, code.sources))
            append(code.objects, compile_host(project, sources, flags, code.inputs));
    } catch (const Failure&) {
        if (!project.host_hint.empty()) fmt::print(stderr, "toprope: note: {}\n", project.host_hint);
        throw;
    }
    return code;
}

Json describe_host_code(const Project& project, const HostCode& code) {
    const TemporaryDirectory scratch;
    link_host(code.objects, host_flags(project, SourceAliases(project)), project.library_folders,
              scratch.path() / "host.so");
    return describe(scratch.path() / "host.so");
}

std::string describe_host_library(const fs::path& library) {
    void* const runtime = dlopen((compiler::toolkit() / "lib64/libtoprope.so").c_str(), RTLD_NOW);
    if (runtime == nullptr) throw Failure(kExitSystemError, dlerror());
    const char* const text =
        reinterpret_cast<const char* (*)(const char*)>(dlsym(runtime, "topropeDescribeLibrary"))(library.c_str());
    if (text != nullptr) return text;
    const char* const cause = reinterpret_cast<const char* (*)()>(dlsym(runtime, "aclGetRecentErrMsg"))();
    throw Failure(
        kExitCompileError,
        fmt::format("no source in op_host/ registers an operator with OP_ADD, or its code cannot be loaded: {}",
                    trim(cause != nullptr ? cause : "")));
}

Built build_package(const Project& project, const fs::path& folder) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
    };
    if (project.vendor.empty() || !std::ranges::all_of(project.vendor, is_plain))
        throw Failure(kExitUsage,
                      fmt::format("the vendor's name '{}' may hold only letters, digits, '_' and '-'", project.vendor));
    check_replaceable(folder);
    const SourceAliases aliases(project);
    const Command flags = host_flags(project, aliases);
    HostCode host = compile_host_code(project);
    const Json described = describe_host_code(project, host);
    Built built{{}, std::move(host.inputs)};
    std::vector<std::string> objects = std::move(host.objects);
    const TemporaryDirectory scratch;

    make_directories(folder.parent_path());
    const TemporaryDirectory staging(folder.parent_path());
    const fs::path package = staging.path() / "package";
    for (const char* part : {"op_api/include", "op_api/lib", "op_proto/inc"}) make_directories(package / part);
    Json manifest{{"format_version", operators::kManifestVersion},
                  {"toprope", TOPROPE_VERSION},
                  {kObeysRules, true},
                  {"vendor", project.vendor}};
    if (!project.host_families.empty()) manifest[operators::kHostFamilies] = project.host_families;
    std::string functions;
    for (const auto& entry : described["operators"].items()) {
        const std::string& type = built.types.emplace_back(entry.key());
        if (!project.has_aclnn) continue;
        const AclnnSource source = aclnn_source(operators::read_definition(entry.value(), ""), "&toprope_this_library");
        write_file(package / fmt::format("op_api/include/aclnn_{}.h", operators::snake_case(type)), source.header);
        functions += source.definitions;
    }
    write_prototypes(described["operators"], project.vendor == "built-in", package);
    built.inputs.merge(add_kernels(project, aliases, described, manifest, package));
    std::string linked;
    for (const fs::path& file : compiler::linked_files(flags)) {
        built.inputs.insert(file);
        linked += compiler::stamp_of(file);
    }
    const std::string id = fmt::format(
        "{:016x}", std::hash<std::string>()(fmt::format("{}{}{}", text_of(manifest), fmt::join(objects, " "), linked)));
    manifest["id"] = id;

    const fs::path generated = scratch.path() / "aclnn.cpp";
    write_file(
        generated,
        chip_registration(manifest) +
            fmt::format("#include \"toprope/host/registration.h\"\n#include \"toprope/operators.h\"\n"
                        "static const bool kNamed = (toprope::register_host_text(&toprope_this_library, \"\", "
                        "toprope::HostText::Definition, \"{}\"), true);\n"
                        "#pragma GCC visibility push(default)\nextern \"C\" {{\n{}}}\n#pragma GCC visibility pop\n",
                        id, functions));
    compiler::Options options = host_options({generated}, flags);
    append(options.common, {"-O2", "-g0"});  // for tail calls, and without the scratch folder's name
    const compiler::Steps steps(options);
    objects.push_back((scratch.path() / "aclnn.o").string());
    steps.compile(options.inputs.front(), compiler::translate(options, options.inputs.front(), ""), objects.back());
    link_host(objects, flags, project.library_folders.empty() ? Command() : Command{"$ORIGIN"},
              package / "op_api/lib/libcust_opapi.so");
    write_file(package / "bin/set_env.bash", environment_script());
    write_file(package / "scripts/uninstall.sh", uninstall_script());
    for (const auto& [place, file] : project.added_files) {
        write_file(package / place / file.filename(), read_file(file));
        built.inputs.insert(file);
    }
    built.inputs.merge(add_onnx_plugins(project, package));
    write_file(package / operators::kManifestName, text_of(manifest));
    put_in_place(package, folder);
    return built;
}

}  // namespace toprope::builder
