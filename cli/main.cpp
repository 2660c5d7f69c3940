// The toprope command. Under the vendor compiler's names it is `toprope cc`.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/profile/command.h"
#include "cli/run_command.h"
#include "common/exit_status.h"
#include "common/text.h"
#include "compiler/driver.h"

namespace toprope::cli {
namespace {

constexpr const char* kCompilerHelp = R"(Usage: toprope cc [options] FILE...

Compiles and links Ascend C (.asc, .cpp) for this CPU. It takes the vendor compiler's flags and clang's.

  -o FILE                 the output
  -c, -shared, -lib       make an object, a shared library or a static library
  -E                      show the C++ that the source becomes
  -x asc                  compile the files that follow as Ascend C
  --npu-arch=dav-2201     the architecture
  --npu-soc=CHIP          the chip that the program reports and runs as
  --run-mode=cpu          define ASCENDC_CPU_DEBUG
  --cce-auto-sync=on|off  the synchronisation that `toprope check` assumes the compiler adds
  --check                 let `toprope check` see raw pointers in this program
  --list-chips            show each chip with its __NPU_ARCH__ and __CCE_AICORE__
  -v                      show the commands that run
)";

constexpr const char* kRunFooter = R"(Arguments: [FILE... | DIR] [compiler flags] [-- ARGS]
  FILE is .asc or .cpp, and DIR is a CMake project. With neither, ARGS is any command to run.
  Compiler flags are those of `toprope cc`: -D, -I, -O, -g, -l, --npu-arch and so on.

Examples:
  toprope {0} add.asc
  toprope {0} --soc Ascend910B4 -DTILE=256 kernel.cpp main.cpp -- input.bin
  toprope {0} -- bash run.sh -v Ascend910B4)";

void list_chips(std::span<const std::string> arguments) {
    compiler::parse_options(arguments);  // refuses an unknown --npu-soc
    for (const Chip& chip : chips())
        fmt::print("{} {} {}\n", chip.name, chip.architecture->npu_arch, chip.architecture->cce_aicore);
}

int compile(std::span<const std::string> arguments) {
    const auto has = [&](const char* flag) { return std::ranges::find(arguments, flag) != arguments.end(); };
    if (has("--help") || has("-help") || has("-h"))
        fmt::print("{}", kCompilerHelp);
    else if (has("--version"))
        fmt::print("toprope {}\n", TOPROPE_VERSION);
    else if (has("--list-chips"))
        list_chips(arguments);
    else
        compiler::build(compiler::parse_options(arguments));
    return 0;
}

void add_machine_options(CLI::App& command, MachineChoice& machine) {
    command.add_option("--soc", machine.soc, "The chip (default Ascend910B1)")->type_name("CHIP");
    command.add_option("--threads", machine.threads, "Host threads for the cores (default all)")
        ->check(CLI::Range(1, 1024));
}

CLI::App& add_run_command(CLI::App& app, const char* name, const char* description, RunRequest& request) {
    CLI::App& command = *app.add_subcommand(name, description)->allow_extras()->footer(fmt::format(kRunFooter, name));
    add_machine_options(command, request.machine);
    command.add_option("--target", request.target, "Which of a project's programs to run (default all)")
        ->type_name("NAME");
    return command;
}

void add_profile_options(CLI::App& command, ProfileRequest& request) {
    command.add_option("--out", request.folder, "The folder for the files (default toprope-profile)")->type_name("DIR");
    command.add_option("--compare", request.baseline, "An earlier profile's folder or summary.json")->type_name("PATH");
    command
        .add_option("--max-slowdown", request.most_slowdown, "Exit with 1 if a kernel is this much slower than there")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1e6));
    command.add_option("--recorded", request.recorded)->group("");  // for the Python package
}

int dispatch(Command arguments) {
    const std::string program = fs::path(arguments.front()).filename().string();
    if (is_one_of(program, {"bisheng", "ccec"})) return compile(std::span(arguments).subspan(1));
    if (program == "atc") return atc(std::span(arguments).subspan(1));
    if (program == "msopgen") return msopgen(std::span(arguments).subspan(1));
    if (program == "msprof") return msprof(std::span(arguments).subspan(1));
    const std::string first = arguments.size() > 1 ? arguments[1] : "";
    if (first == "cc") return compile(std::span(arguments).subspan(2));
    if (first == "test") return test_project(std::span(arguments).subspan(2));

    RunRequest request;
    if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
        request.after_dashes.assign(dashes + 1, arguments.end());
        arguments.erase(dashes, arguments.end());
    }
    CLI::App app("Ascend C without the NPU.", "toprope");
    app.set_version_flag("--version", "toprope " TOPROPE_VERSION);
    app.require_subcommand(0, 1);
    const CLI::App& run_command =
        add_run_command(app, "run", "Build and run; stop at anything that would fault on the chip", request);
    CLI::App& check = add_run_command(app, "check", "Run, and also find races, uninitialised data and misuse", request);
    check.add_option("--report", request.reports, "Write the findings as JSON, or as SARIF to a .sarif file")
        ->type_name("FILE")
        ->allow_extra_args(false);
    check.add_option("--suppress", request.suppression_rules, "Hide findings, as KIND, KIND:FILE or KIND:FILE:LINE")
        ->type_name("RULE")
        ->allow_extra_args(false);
    check.add_option("--suppressions", request.suppression_files, "Read such rules from a file")
        ->type_name("FILE")
        ->allow_extra_args(false);
    ProfileRequest profile_request;
    CLI::App& profile_command =
        add_run_command(app, "profile", "Run, and predict each launch's time on the chip", request);
    add_profile_options(profile_command, profile_request);
    add_new_command(app);
    add_build_commands(app);
    app.add_subcommand("test", "Compare an operator project with its Python reference, under the checker");
    app.add_subcommand("cc", "The compiler driver; takes the vendor compiler's flags");
    CLI::App& env = *app.add_subcommand("env", "Shell exports for existing projects: eval \"$(toprope env)\"");
    add_machine_options(env, request.machine);

    try {
        app.parse(Command(arguments.rbegin(), arguments.rend() - 1));
    } catch (const CLI::Success& done) {
        return app.exit(done);
    } catch (const CLI::ParseError& error) {
        throw Failure(kExitUsage, fmt::format("{}; see 'toprope --help'", error.what()));
    }
    if (env.parsed()) {
        print_exports(request.machine.variables());
        return 0;
    }
    if (profile_command.parsed()) {
        request.build_arguments = profile_command.remaining();
        return profile(request, profile_request);
    }
    if (!run_command.parsed() && !check.parsed()) {
        if (!app.get_subcommands().empty()) return 0;  // its callback has run
        fmt::print(stderr, "{}", app.help());
        return kExitUsage;
    }
    request.checks = check.parsed();
    request.build_arguments = (request.checks ? check : run_command).remaining();
    return run(request);
}

}  // namespace
}  // namespace toprope::cli

int main(int count, char** arguments) {
    try {
        return toprope::cli::dispatch({arguments, arguments + count});
    } catch (const toprope::Failure& failure) {
        if (*failure.what() != '\0') std::fprintf(stderr, "toprope: error: %s\n", failure.what());
        return failure.status();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "toprope: error: %s\n", error.what());
        return toprope::kExitSystemError;
    }
}
