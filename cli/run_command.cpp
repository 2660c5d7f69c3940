#include "cli/run_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "cli/check_report.h"
#include "cli/cmake_project.h"
#include "common/exit_status.h"
#include "common/journal.h"
#include "common/suppressions.h"
#include "compiler/driver.h"

namespace toprope::cli {
namespace {

Suppressions suppressions_of(const RunRequest& request) {
    Suppressions suppressions;
    for (const std::string& path : request.suppression_files) {
        const std::optional<std::string> text = try_read_file(path);
        if (!text) throw Failure(kExitUsage, fmt::format("cannot read {}: {}", path, std::strerror(errno)));
        suppressions.parse(*text, path);
    }
    for (const std::string& rule : request.suppression_rules) suppressions.parse(rule, "--suppress");
    return suppressions;
}

// Removes the project's folder from the arguments, if one is among them.
std::optional<fs::path> take_folder(Command& arguments) {
    for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
        const bool is_a_value = argument != arguments.begin() && compiler::takes_separate_value(argument[-1]);
        if (std::error_code error; is_a_value || !fs::is_directory(*argument, error)) continue;
        fs::path folder = *argument;
        arguments.erase(argument);
        return folder;
    }
    return std::nullopt;
}

std::vector<Command> commands_of(const RunRequest& request) {
    Command arguments = request.build_arguments;
    if (!request.machine.soc.empty()) arguments.push_back("--npu-soc=" + request.machine.soc);
    const std::optional<fs::path> folder = take_folder(arguments);
    const compiler::Options options = compiler::parse_options(arguments);
    const bool has_files = std::ranges::any_of(
        options.inputs, [](const compiler::Input& input) { return !input.argument.starts_with('-'); });
    if (options.goal != compiler::Goal::Program || !options.output.empty())
        throw Failure(kExitUsage, "to keep what is built, use 'toprope cc'");
    if (folder && has_files) throw Failure(kExitUsage, "give either source files or one project's folder, not both");
    if (!folder && !request.target.empty()) throw Failure(kExitUsage, "--target goes with a project's folder");

    if (!folder && !has_files) {
        if (request.after_dashes.empty())
            throw Failure(kExitUsage, "nothing to run: give source files, a project's folder, or '-- COMMAND'");
        // A script's builds get the flags through the environment.
        const Command flags = compiler::with_absolute_folders(request.build_arguments);
        export_to_children({{compiler::kFlagsVariable, fmt::to_string(fmt::join(flags, "\n"))}});
        return {request.after_dashes};
    }
    std::vector<Command> commands;
    for (const fs::path& program : folder ? build_cmake_project(*folder, arguments, request.target)
                                          : std::vector{compiler::build_cached(options)}) {
        append(commands.emplace_back(Command{program.string()}), request.after_dashes);
    }
    return commands;
}

int run_all(const std::vector<Command>& commands) {
    int first_failure = 0;
    for (const Command& command : commands) {
        const std::string name = fs::path(command[0]).filename().string();
        if (commands.size() > 1) fmt::print(stderr, "toprope: running {}\n", name);
        const ProcessResult result = run_in_foreground(command);
        if (result.signal == SIGINT || result.signal == SIGTERM || result.signal == SIGPIPE) return result.status;
        if (result.signal != 0)
            fmt::print(stderr, "toprope: {} was ended by a signal, outside any kernel: {}\n", name,
                       strsignal(result.signal));
        if (first_failure == 0) first_failure = result.status;
    }
    return first_failure;
}

}  // namespace

Variables MachineChoice::variables() const {
    Variables variables = toolkit_variables();
    if (!soc.empty()) variables.emplace_back("TOPROPE_SOC", chip_named(soc).name);
    if (threads != 0) variables.emplace_back("TOPROPE_THREADS", std::to_string(threads));
    return variables;
}

int run(const RunRequest& request) {
    const Suppressions suppressions = suppressions_of(request);
    for (const std::string& path : request.reports) check_report_path(path);
    const TemporaryDirectory scratch;
    const fs::path journal = request.journal.empty() ? scratch.path() / "journal" : fs::path(request.journal);
    export_to_children(request.machine.variables());
    export_to_children({{kJournalVariable, journal.string()}});
    if (request.checks)
        export_to_children({{compiler::kCheckVariable, "1"}, {kSuppressionsVariable, suppressions.text()}});

    const int program_status = run_all(commands_of(request));
    const Outcome outcome = outcome_of(read_journal(journal), suppressions);
    if (request.checks) fmt::print(stderr, "{}\n", summary_line(outcome));
    for (const std::string& path : request.reports) write_report(path, outcome);
    // A script may swallow its program's status, so the journal has the last word.
    return outcome.status != 0 ? outcome.status : program_status;
}

}  // namespace toprope::cli
