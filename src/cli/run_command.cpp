#include "cli/run_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/journal.h"
#include "base/suppressions.h"
#include "cli/check_report.h"
#include "cli/cmake_project.h"
#include "compiler/driver.h"

namespace toprope::cli {
namespace {

// The status that the `timeout` command gives.
constexpr int kExitTimeout = 124;

struct Ending {
    int status = 0;
    bool is_cut_short = false;
};

Suppressions suppressions_of(const RunRequest& request) {
    Suppressions suppressions;
    for (const std::string& path : request.suppression_files) suppressions.parse(read_input(path), path);
    for (const std::string& rule : request.suppression_rules) suppressions.parse(rule, "--suppress");
    // They reach the program in one environment variable, which Linux limits to 128 KiB.
    constexpr size_t kMostRuleBytes = size_t{120} << 10U;
    if (suppressions.text().size() > kMostRuleBytes) {
        throw Failure(kExitUsage, fmt::format("the suppressions are longer than the limit of {} KiB; join some with *",
                                              kMostRuleBytes >> 10U));
    }
    return suppressions;
}

std::vector<Command> commands_of(const RunRequest& request) {
    Command arguments = request.build_arguments;
    if (!request.machine.soc.empty()) arguments.push_back("--npu-soc=" + request.machine.soc);
    const std::optional<fs::path> folder = compiler::take_folder(arguments);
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

Ending run_all(const std::vector<Command>& commands, double timeout_seconds) {
    using Clock = std::chrono::steady_clock;
    std::optional<Clock::time_point> deadline;
    if (timeout_seconds > 0)
        deadline = Clock::now() + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(timeout_seconds));
    int first_failure = 0;
    for (const Command& command : commands) {
        const std::string name = fs::path(command[0]).filename().string();
        if (commands.size() > 1) fmt::print(stderr, "toprope: running {}\n", name);
        const ProcessResult result = run_in_foreground(command, deadline);
        if (result.is_overdue) {
            fmt::print(stderr, "toprope: error: {} was stopped after the --timeout of {} s\n", name, timeout_seconds);
            return {kExitTimeout, true};
        }
        if (result.signal == SIGINT || result.signal == SIGTERM || result.signal == SIGPIPE)
            return {result.status, true};
        if (result.signal != 0)
            fmt::print(stderr, "toprope: {} was ended by a signal, outside any kernel: {}\n", name,
                       strsignal(result.signal));
        if (first_failure == 0) first_failure = result.status;
    }
    return {first_failure};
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
    const fs::path journal = scratch.path() / "journal";
    write_file(journal, "");
    export_to_children(request.machine.variables());
    export_to_children({{kJournalVariable, journal.string()}});
    if (request.checks) export_to_children({{kCheckVariable, "1"}, {kSuppressionsVariable, suppressions.text()}});

    const Ending ending = run_all(commands_of(request), request.timeout_seconds);
    if (!request.outer_journal.empty()) {
        const std::optional<std::string> entries = try_read_file(journal);
        if (!entries || !append_to_file(request.outer_journal, *entries)) fs::remove(request.outer_journal);
    }
    const Outcome outcome = outcome_of(read_journal(journal), suppressions);
    if (request.checks) {
        fmt::print(
            stderr, "{}{}\n", summary_line(outcome),
            ending.is_cut_short ? "; the run was cut short, and a launch that had not ended is not checked" : "");
    }
    for (const std::string& path : request.reports) write_report(path, outcome);
    // A script may swallow its program's status, so the journal has the last word.
    return outcome.status != 0 ? outcome.status : ending.status;
}

}  // namespace toprope::cli
