#include "compiler/clang_commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

void add_flags(Command& command, const Command& flags, Language language) {
    for (const std::string& flag : flags) {
        const bool is_other_standard =
            flag.starts_with("-std=") && (flag.find("++") != std::string::npos) == (language == Language::C);
        const bool predates_headers = flag.starts_with("-std=") && (flag.ends_with("++11") || flag.ends_with("++14"));
        if (!is_other_standard && !predates_headers) command.push_back(flag);
    }
}

// A single pass takes the flags of both sides.
Command side_flags(const Options& options, Side side, Command SideFlags::* step) {
    Command flags;
    if (side == Side::Host || side == Side::Both) add_flags(flags, options.host_only.*step, Language::Cxx);
    if (side != Side::Host) add_flags(flags, options.device_only.*step, Language::Cxx);
    return flags;
}

Command base_command(const Options& options, const Input& source) {
    // The user's flags come later, and win.
    Command command{clang().path, "-O1", "-fPIC", "-fno-plt", "-pthread", "-fno-caret-diagnostics",
                    "-fno-color-diagnostics", "-Wno-unused-command-line-argument", "-Wno-unknown-warning-option",
                    "-Wno-invalid-source-encoding",
                    // The second byte of some GBK characters is a backslash, which joins the next line to a comment.
                    "-Wcomment"};
    if (source.language != Language::C) command.emplace_back("-std=gnu++17");
#if defined(__x86_64__)
    // Without it, each operation on a half is a library call.
    if (__builtin_cpu_supports("avx2") && !has_flag(options.common, "--target=")) command.emplace_back("-mf16c");
#endif
    add_flags(command, options.common, source.language);
    return command;
}

Command device_macros(const Architecture& architecture, Cores cores) {
    Command macros{"-D__NPU_DEVICE__", fmt::format("-D__NPU_ARCH__={}", architecture.npu_arch),
                   fmt::format("-D__CCE_AICORE__={}", architecture.cce_aicore)};
    if (architecture.has_combined_cores) {
        const char series = architecture.core_name[std::string_view("dav-").size()];
        append(macros, {fmt::format("-D__DAV_{:c}{}__", std::toupper(series), architecture.cce_aicore),
                        "-D__TOPROPE_CORE_TYPE__=MIX"});
        return macros;
    }
    const char* const core = cores == Cores::Cube ? "CUBE" : "VEC";
    append(macros, {fmt::format("-D__DAV_{}__", core), fmt::format("-D__DAV_C{}_{}__", architecture.cce_aicore, core)});
    if (architecture.has_core_macro) macros.push_back(fmt::format("-D__DAV_C{}__", architecture.cce_aicore));
    if (cores != Cores::Any)
        macros.push_back(fmt::format("-D__TOPROPE_CORE_TYPE__={}", cores == Cores::Cube ? "AIC" : "AIV"));
    return macros;
}

}  // namespace

bool has_flag(const Command& flags, std::string_view prefix) {
    return std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(prefix); });
}

std::string internal_header(std::string_view name) { return (toolkit() / "include" / "toprope" / name).string(); }

Command preprocess_command(const Options& options, const Input& source, Side side, Cores cores) {
    const Architecture& architecture = *options.chip->architecture;
    Command command = base_command(options, source);
    append(command, {"-x", source.language == Language::C ? "c" : "c++", "-D__TOPROPE__", "-D__TOPROPE_REWRITTEN__",
                     fmt::format("-D__TOPROPE_ARCH__={}", architecture.npu_arch)});
    append(command, side == Side::Host ? Command{"-D__TOPROPE_CORE_TYPE__=MIX"} : device_macros(architecture, cores));
    if (options.has_address_spaces()) command.emplace_back("-D__TOPROPE_ADDRESS_SPACES__");
    if (options.rewrite.launch_functions) command.emplace_back("-D__TOPROPE_LAUNCH_FUNCTIONS__");
    if (options.names_chip) command.push_back(fmt::format("-DTOPROPE_BUILT_FOR=\"{}\"", options.chip->name));
    if (options.cpu_mode) command.emplace_back("-DASCENDC_CPU_DEBUG=1");
    if (source.language == Language::AscendC) append(command, {"-include", internal_header("language/builtins.h")});
    append(command, options.preprocess);
    for (const auto step : {&SideFlags::common, &SideFlags::preprocess})
        append(command, side_flags(options, side, step));
    append(command, {"-isystem", (toolkit() / "include").string(), "-isystem", internal_header("shim")});
    // Graph programs include these by their bare names, such as "graph.h" and "array_ops.h".
    for (const char* folder : {"include/graph", "include/ge", "opp/built-in/op_proto/inc"})
        append(command, {"-idirafter", (toolkit() / folder).string()});
    append(command, {"-idirafter", (toolkit() / "share" / "header_aliases").string()});
    return command;
}

Command compile_command(const Options& options, const Input& source) {
    Command command = base_command(options, source);
    // Reports need line tables, and gdb then works with no more set-up. Older linkers and debuggers read version 4.
    if (!has_flag(options.common, "-g0") && !has_flag(options.common, "-gdwarf")) command.emplace_back("-gdwarf-4");
    // The chip rounds after every scalar operation, half included, and kernels read one type's bits as another's.
    append(command, {"-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none", "-fno-strict-aliasing",
                     "-Xclang", "-main-file-name", "-Xclang", source.argument});
    // From 18, clang mangles some templates unlike GCC, and would not link with its libraries, such as PyTorch.
    if (!has_flag(options.common, "-fclang-abi-compat")) command.emplace_back("-fclang-abi-compat=17");
    // Documented for SIMT: a float that an integer cannot hold saturates, and a NaN becomes zero.
    if (options.rewrite.has_simt) command.emplace_back("-fno-strict-float-cast-overflow");
    // Macros are gone by now, so these would fire on what the user never wrote.
    append(command,
           {"-Wno-parentheses-equality", "-Wno-self-assign", "-Wno-unused-value", "-Wno-tautological-compare",
            "-Wno-constant-logical-operand", "-Wno-gnu-line-marker", "-Wno-vla-cxx-extension", "-Wno-gcc-compat",
            "-Wno-duplicate-decl-specifier", "-Wno-missing-template-arg-list-after-template-kw"});
    if (source.language != Language::C) {
        std::string levels;
        for (size_t rule = 0; rule < kRuleNames.size(); ++rule)
            levels += static_cast<char>(options.rules[static_cast<Rule>(rule)]);
        append(command,
               {"-fdeclspec", "-fplugin=" + plugin().string(), plugin_setting("toolkit", toolkit().native()),
                plugin_setting("chip", std::to_string(options.chip->architecture->npu_arch)),
                plugin_setting("hooks", std::string(1, static_cast<char>(options.hooks))),
                plugin_setting("rules", levels), plugin_setting("frame", std::to_string(options.most_frame_bytes)),
                plugin_setting("threads", options.rewrite.simt_kernels ? "1" : "0")});
    }
    if (options.hooks != Hooks::Never && source.language != Language::C) {
        // Only the instrumentation: the checker supplies the hooks.
        append(command, {"-fsanitize=thread", "-mllvm", "-tsan-instrument-read-before-write", "-mllvm",
                         "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-instrument-atomics=0", "-mllvm",
                         "-tsan-distinguish-volatile"});
    }
    append(command, {"-undef", "-x", source.language == Language::C ? "c" : "c++"});
    if (options.has_address_spaces()) command.emplace_back("-D__TOPROPE_ADDRESS_SPACES__");
    append(command, {"-imacros", internal_header("language/marked.h"), "-imacros",
                     internal_header("language/launcher_macro.h")});
    command.emplace_back(options.goal == Goal::Assembly      ? "-S"
                         : options.goal == Goal::SyntaxCheck ? "-fsyntax-only"
                                                             : "-c");
    return command;
}

Command pass_flags(const Options& options, Side side, bool is_ascend_c, bool keeps_host_code) {
    Command flags = side_flags(options, side, &SideFlags::common);
    // Narrowing in braces is only a warning to g++, which builds plain C++ and CPU mode in the vendor's toolkit.
    if (!is_ascend_c || !options.rules.refuses(Rule::Narrowing)) flags.emplace_back("-Wno-error=c++11-narrowing");
    if (options.rules[Rule::Narrowing] == Level::Off) flags.emplace_back("-Wno-c++11-narrowing");
    if (!is_ascend_c) return flags;
    append(flags, {plugin_setting("ascend_c", "1"), plugin_setting("side", std::string(1, static_cast<char>(side))),
                   plugin_setting("address_spaces", options.has_address_spaces() ? "1" : "0"),
                   plugin_setting("host_code", keeps_host_code ? "1" : "0")});
    // Shipped host code reads variables that only an `#if __NPU_ARCH__` sets, and survives the vendor's build.
    if (side == Side::Host) flags.emplace_back("-ftrivial-auto-var-init=zero");
    // What one pass leaves unused, the other may use.
    if (side != Side::Both) {
        append(flags, {"-Wno-unused-function", "-Wno-unused-const-variable", "-Wno-unused-private-field",
                       "-Wno-unneeded-internal-declaration", "-Wno-undefined-internal", "-Wno-undefined-inline",
                       side == Side::Host ? "-Wno-unused-parameter" : "-Wno-unused-variable"});
    }
    return flags;
}

std::string plugin_setting(std::string_view name, std::string_view value) {
    return fmt::format("-fplugin-arg-toprope-{}={}", name, value);
}

Command editor_flags(const Options& options) {
    Command flags = preprocess_command(options, {"", Language::Cxx}, Side::Both, Cores::Any);
    flags.erase(flags.begin());
    std::erase(flags, "-D__TOPROPE_REWRITTEN__");
    std::erase(flags, "-D__TOPROPE_ADDRESS_SPACES__");
    return flags;
}

}  // namespace toprope::compiler
