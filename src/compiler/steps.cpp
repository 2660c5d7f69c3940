#include "compiler/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/text.h"
#include "compiler/diagnostics.h"
#include "compiler/kernel_prologue.h"
#include "compiler/precompiled.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

constexpr std::string_view kBuiltinsHeader = "toprope/language/builtins.h";

bool has_flag(const Command& flags, std::string_view prefix) {
    return std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(prefix); });
}

bool builds_for_aarch64(const Command& flags) {
#if defined(__aarch64__)
    if (!has_flag(flags, "--target=")) return true;
#endif
    return has_flag(flags, "--target=aarch64");
}

bool defines(const Command& flags, std::string_view macro) {
    return std::ranges::any_of(flags, [&](std::string_view flag) {
        if (flag.starts_with("-D")) flag.remove_prefix(2);
        return flag.substr(0, flag.find('=')) == macro;
    });
}

// Whether the user's files may test the kind of core where a constant is needed. `if ASCEND_IS_AIC` alone does not.
bool tells_cores_apart(const Tokens& tokens) {
    for (const std::string& file : tokens.files()) {
        const std::string text = is_users_file(file) ? try_read_file(file).value_or("") : "";
        for (const std::string_view line : split(text, '\n')) {
            const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
            if (has("g_coreType") || (has("__DAV_") && (has("CUBE__") || has("VEC__"))) ||
                (has("ASCEND_IS_AI") && (has("constexpr") || !has("if"))))
                return true;
        }
    }
    return false;
}

Command core_macros(const Architecture& architecture, Pass pass) {
    if (architecture.has_combined_cores) {
        return {fmt::format("-D__DAV_M{}__", architecture.cce_aicore), "-D__TOPROPE_CORE_TYPE__=MIX"};
    }
    const char* const core = pass == Pass::Cube ? "CUBE" : "VEC";
    Command macros{fmt::format("-D__DAV_{}__", core), fmt::format("-D__DAV_C{}_{}__", architecture.cce_aicore, core)};
    if (architecture.has_core_macro) macros.push_back(fmt::format("-D__DAV_C{}__", architecture.cce_aicore));
    if (pass != Pass::Only)
        macros.push_back(fmt::format("-D__TOPROPE_CORE_TYPE__={}", pass == Pass::Cube ? "AIC" : "AIV"));
    return macros;
}

void refuse_if_huge(const fs::path& file, const Input& source, std::string_view when) {
    if (std::error_code error; fs::file_size(file, error) > kMostSourceBytes && !error) {
        throw Failure(kExitUsage, fmt::format("{} is larger than the limit of {} MiB{}", source.argument,
                                              kMostSourceBytes >> 20U, when));
    }
}

// clang takes a full disk for a crash of its own. Of LLVM's tools, some name the signal and not the error.
void refuse_if_no_room(std::string_view messages) {
    for (const char* cause :
         {"No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded"}) {
        if (messages.find(cause) == std::string_view::npos) continue;
        throw Failure(
            kExitSystemError,
            fmt::format("the build has no room for its files ({}); free some, or move TMPDIR or TOPROPE_CACHE", cause));
    }
}

std::string header(const char* name) { return (toolkit() / "include" / "toprope" / name).string(); }

std::string show(const ProcessResult& result, const Command& command, std::string_view compiled) {
    if (result.status != 0) refuse_if_no_room(result.text);
    Diagnosis diagnosis = diagnose(result.text, compiled);
    fmt::print(stderr, "{}", diagnosis.text);
    if (result.signal != 0)
        throw Failure(kExitSystemError,
                      fmt::format("{} was ended by a signal: {}", command[0], strsignal(result.signal)));
    if (result.status != 0) throw Failure(diagnosis.failure_status, "");
    return std::move(diagnosis.text);
}

// A source is preprocessed for each kind of core, combination of types and trial, and says the same each time.
bool is_first_time(const std::string& messages) {
    static std::mutex mutex;
    static std::set<std::string> seen;
    const std::scoped_lock lock(mutex);
    return seen.insert(messages).second;
}

}  // namespace

std::string Steps::run(const Command& command, std::string_view compiled) const {
    if (options_.verbose) fmt::print(stderr, "{}\n", fmt::join(command, " "));
    return show(run_process(command, Capture::Errors), command, compiled);
}

Command Steps::base_command(const Input& source) const {
    // The user's flags come later, and win.
    Command command{clang().path, "-O1", "-fPIC", "-fno-plt", "-pthread", "-fno-caret-diagnostics",
                    "-fno-color-diagnostics", "-Wno-unused-command-line-argument", "-Wno-unknown-warning-option",
                    "-Wno-invalid-source-encoding",
                    // The second byte of some GBK characters is a backslash, which joins the next line to a comment.
                    "-Wcomment"};
    if (source.language != Language::C) command.emplace_back("-std=gnu++17");
#if defined(__x86_64__)
    // Without it, each operation on a half is a library call.
    if (__builtin_cpu_supports("avx2") && !has_flag(options_.common, "--target=")) command.emplace_back("-mf16c");
#endif
    for (const std::string& flag : options_.common) {
        const bool is_other_standard =
            flag.starts_with("-std=") && (flag.find("++") != std::string::npos) == (source.language == Language::C);
        const bool predates_headers = flag.starts_with("-std=") && (flag.ends_with("++11") || flag.ends_with("++14"));
        if (!is_other_standard && !predates_headers) command.push_back(flag);
    }
    return command;
}

Command Steps::preprocess_command(const Input& source, bool with_builtins, Pass pass) const {
    const Architecture& architecture = *options_.chip->architecture;
    Command command = base_command(source);
    append(command, {"-x", source.language == Language::C ? "c" : "c++", "-D__TOPROPE__", "-D__TOPROPE_REWRITTEN__",
                     fmt::format("-D__NPU_ARCH__={}", architecture.npu_arch),
                     fmt::format("-D__CCE_AICORE__={}", architecture.cce_aicore)});
    append(command, core_macros(architecture, pass));
    if (options_.names_chip) command.push_back(fmt::format("-DTOPROPE_BUILT_FOR=\"{}\"", options_.chip->name));
    if (options_.cpu_mode) command.emplace_back("-DASCENDC_CPU_DEBUG=1");
    if (options_.rewrite.checked) command.emplace_back("-D__TOPROPE_CHECKED__");
    if (with_builtins) append(command, {"-include", header("language/builtins.h")});
    append(command, options_.preprocess);
    append(command, {"-isystem", (toolkit() / "include").string(), "-isystem", header("shim")});
    // Graph programs include these by their bare names, such as "graph.h" and "array_ops.h".
    for (const char* folder : {"include/graph", "include/ge", "opp/built-in/op_proto/inc"})
        append(command, {"-idirafter", (toolkit() / folder).string()});
    return command;
}

std::string Steps::run_preprocessor(const Input& source, const std::string& object, bool with_builtins,
                                    Pass pass) const {
    const TemporaryDirectory folder(scratch_.path());
    const fs::path output = folder.path() / "preprocessed.ii";
    Command command = preprocess_command(source, with_builtins, pass);
    // These would otherwise be named after the temporary file.
    if (has_flag(options_.preprocess, "-MD") || has_flag(options_.preprocess, "-MMD")) {
        if (!has_flag(options_.preprocess, "-MF"))
            append(command, {"-MF", fs::path(object).replace_extension(".d").string()});
        if (!has_flag(options_.preprocess, "-MT") && !has_flag(options_.preprocess, "-MQ"))
            append(command, {"-MQ", object});
    }
    append(command, {"-E", source.argument, "-o", output.string()});
    refuse_if_huge(source.argument, source, "");
    if (options_.verbose) fmt::print(stderr, "{}\n", fmt::join(command, " "));
    const ProcessResult result = run_process(command, Capture::Errors);
    if (result.status != 0 && result.signal == 0 && options_.hides_errors) {
        refuse_if_no_room(result.text);
        throw HiddenErrors();
    }
    if (result.status != 0 || is_first_time(result.text)) show(result, command, "");
    refuse_if_huge(output, source, " once it is preprocessed");
    return read_file(output);
}

std::string Steps::preprocess(const Input& source, const std::string& object, Pass pass) const {
    std::string text = run_preprocessor(source, object, source.language == Language::AscendC, pass);
    if (source.language != Language::Cxx) return text;

    // Plain C++ is spared the language's names. A .cpp file that has Ascend C in it and no header for it gets them.
    const Tokens tokens(text);
    const auto is_builtins = [](const std::string& file) { return file.ends_with(kBuiltinsHeader); };
    const bool lacks_builtins = std::ranges::none_of(tokens.files(), is_builtins) && uses_ascend_c(tokens);
    return lacks_builtins ? run_preprocessor(source, object, true, pass) : text;
}

Translation Steps::translate(const Input& source, const std::string& object) const {
    std::string text = preprocess(source, object);
    if (source.language == Language::C) return {std::move(text)};
    RewriteOptions options = options_.rewrite;
    options.has_workspace = defines(options_.preprocess, "HAVE_WORKSPACE");
    options.has_tiling = defines(options_.preprocess, "HAVE_TILING");
    const Tokens tokens(text);
    if (options_.chip->architecture->has_combined_cores || !tells_cores_apart(tokens))
        return {rewrite(tokens, options)};

    const std::string cube_text = preprocess(source, object, Pass::Cube);
    const std::string vector_text = preprocess(source, object, Pass::Vector);
    const Tokens cube(cube_text);
    const Tokens vector(vector_text);
    options.needs = find_core_needs(vector);
    bool needs_twins = false;
    for (const auto& [kernel, on_cube] : find_core_needs(cube)) {
        CoreNeed& need = options.needs[kernel];
        need.cube |= on_cube.cube;
        needs_twins |= need.may_run_on_cube || on_cube.may_run_on_cube;
    }
    if (!needs_twins) return {rewrite(vector, options)};
    options.unit = fmt::format("{:x}", std::hash<std::string>()(cube_text));
    options.pass = Pass::Vector;
    Translation translation{rewrite(vector, options)};
    options.pass = Pass::Cube;
    translation.cube_text = rewrite(cube, options);
    return translation;
}

Command Steps::compile_command(const Input& source) const {
    Command command = base_command(source);
    // Reports need line tables, and gdb then works with no more set-up. Version 4 is what every addr2line reads.
    if (!has_flag(options_.common, "-g0") && !has_flag(options_.common, "-gdwarf")) command.emplace_back("-gdwarf-4");
    // The chip rounds after every scalar operation, half included, and kernels read one type's bits as another's.
    append(command, {"-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none", "-fno-strict-aliasing",
                     "-Xclang", "-main-file-name", "-Xclang", source.argument});
    // From 18, clang mangles some templates unlike GCC, and would not link with its libraries, such as PyTorch.
    if (clang().version >= 18 && !has_flag(options_.common, "-fclang-abi-compat"))
        command.emplace_back("-fclang-abi-compat=17");
    // Documented for SIMT: a float that an integer cannot hold saturates, and a NaN becomes zero.
    if (options_.rewrite.has_simt) command.emplace_back("-fno-strict-float-cast-overflow");
    // Macros are gone by now, so these would fire on what the user never wrote. Narrowing is only a warning in CPU
    // mode.
    append(command, {"-Wno-parentheses-equality", "-Wno-self-assign", "-Wno-unused-value", "-Wno-tautological-compare",
                     "-Wno-constant-logical-operand", "-Wno-gnu-line-marker", "-Wno-vla-cxx-extension",
                     "-Wno-error=c++11-narrowing", "-Wno-missing-template-arg-list-after-template-kw"});
    if (options_.rewrite.checked && source.language != Language::C) {
        // Only the instrumentation: the checker supplies the hooks. Vectorised accesses would not be reported.
        append(command, {"-fsanitize=thread", "-fno-vectorize", "-fno-slp-vectorize", "-mllvm",
                         "-tsan-instrument-read-before-write", "-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm",
                         "-tsan-instrument-atomics=0", "-mllvm", "-tsan-distinguish-volatile"});
    }
    append(command, {"-undef", "-x", source.language == Language::C ? "c" : "c++", "-imacros",
                     header("language/erased.h"), "-imacros", header("language/launcher_macro.h")});
    command.emplace_back(options_.goal == Goal::Assembly      ? "-S"
                         : options_.goal == Goal::SyntaxCheck ? "-fsyntax-only"
                                                              : "-c");
    return command;
}

// A plain link would merge the two passes' inline functions and templates, so the cube pass's are made local first.
std::string Steps::compile(const Input& source, const Translation& translation, const std::string& output) const {
    if (translation.cube_text.empty() || options_.goal == Goal::Assembly)
        return compile_text(source, translation.text, output);
    const TemporaryDirectory folder(scratch_.path());
    const auto path = [&](const char* name) { return (folder.path() / name).string(); };
    std::string warnings = compile_text(source, translation.text, path("vector.o"));
    warnings += compile_text(source, translation.cube_text, path("cube.o"));
    if (options_.goal == Goal::SyntaxCheck) return warnings;
    run({"ld", "-r", "--force-group-allocation", path("cube.o"), "-o", path("twins.o")}, "");
    run({"objcopy", "--wildcard", "--localize-symbol=*", "--remove-section=.init_array*", path("twins.o")}, "");
    run({"ld", "-r", path("vector.o"), path("twins.o"), "-o", output}, "");
    return warnings;
}

std::string Steps::compile_text(const Input& source, const std::string& translated, const std::string& output) const {
    const TemporaryDirectory folder(scratch_.path());
    const fs::path input = folder.path() / "translated.cpp";
    Command command = compile_command(source);
    // Its division does not trap, and would silently give zero. The machine supplies the hook, so not for plain C++.
    if (builds_for_aarch64(options_.common) && translated.find(kBuiltinsHeader) != std::string::npos)
        command.emplace_back("-fsanitize=integer-divide-by-zero");
    const std::optional<Precompiled> precompiled = source.language != Language::C && options_.goal != Goal::Assembly
                                                       ? precompile_headers(command, translated)
                                                       : std::nullopt;
    append(command, {input.string(), "-o", output});
    if (precompiled) {
        write_file(input, precompiled->rest);
        Command shorter = command;
        append(shorter, {"-include-pch", precompiled->header.string()});
        if (options_.verbose) fmt::print(stderr, "{}\n", fmt::join(shorter, " "));
        const ProcessResult result = run_process(shorter, Capture::Errors);
        if (result.status == 0) return show(result, shorter, translated);
    }
    // After a failure too, so that no error is the fault of a damaged or outdated cache.
    write_file(input, translated);
    std::string warnings = run(command, translated);
    if (std::error_code error; precompiled) fs::remove(precompiled->header, error);
    return warnings;
}

Command Steps::link_command(const std::vector<std::string>& objects) const {
    auto object = objects.begin();
    Command inputs;
    for (const Input& input : options_.inputs)
        inputs.push_back(input.language == Language::Linkable ? input.argument : *object++);
    if (options_.goal == Goal::StaticLibrary) {
        std::erase_if(inputs, [](const std::string& input) { return input.starts_with('-'); });
        return inputs;
    }
    const std::string libraries = (toolkit() / "lib64").string();
    Command command{clang().path, "-pthread", "-Wno-unused-command-line-argument", "-Wno-unknown-warning-option"};
    if (!clang().linker.empty() && !has_flag(inputs, "-fuse-ld=")) command.push_back("--ld-path=" + clang().linker);
    if (options_.goal == Goal::SharedLibrary) command.emplace_back("-shared");
    append(command, options_.common);
    append(command, inputs);
    if (options_.has_run_path) append(command, {"-Xlinker", "-rpath", "-Xlinker", libraries});
    append(command, {"-L" + libraries, "-ltoprope"});
    return command;
}

bool Steps::links_other_files() const {
    return std::ranges::count(options_.inputs, Language::Linkable, &Input::language) != 0;
}

void Steps::link(const std::vector<std::string>& objects, const std::string& output) const {
    Command command = link_command(objects);
    if (options_.goal == Goal::StaticLibrary) {
        const fs::path archive = scratch_.path() / "library.a";  // ar would add to an old one
        command.insert(command.begin(), {"ar", "qcs", archive.string()});
        run(command, "");
        write_file(output, read_file(archive));
    } else {
        append(command, {"-o", output});
        run(command, "");
    }
}

Command Steps::editor_flags() const {
    Command flags = preprocess_command({"", Language::AscendC}, false, Pass::Only);
    flags.erase(flags.begin());
    std::erase(flags, "-D__TOPROPE_REWRITTEN__");
    flags.emplace_back("-Wno-error=c++11-narrowing");
    return flags;
}

void Steps::list_dependencies(const Input& source) const {
    Command command = preprocess_command(source, source.language == Language::AscendC, Pass::Only);
    command.push_back(source.argument);
    if (!options_.output.empty()) append(command, {"-o", options_.output});
    run(command, "");
}

}  // namespace toprope::compiler
