#include "cli/run_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/exit_status.h"
#include "base/input.h"
#include "base/journal.h"
#include "base/kernel_filter.h"
#include "base/suppressions.h"
#include "base/text.h"
#include "cli/check_report.h"
#include "cli/cmake_project.h"
#include "compiler/driver.h"

namespace toprope::cli {
namespace {

// The status that the `timeout` command gives.
constexpr int kExitTimeout = 124;
constexpr int kExitSignalBase = 128;

// While it lives, the programs that this process starts write to a journal of its own.
class OwnJournal {
public:
    OwnJournal() {
        create_journal(path());
        export_to_children({{kJournalVariable, path().string()}});
    }
    ~OwnJournal() { setenv(kJournalVariable, outer_.c_str(), 1); }
    OwnJournal(const OwnJournal&) = delete;
    OwnJournal& operator=(const OwnJournal&) = delete;

    fs::path path() const { return scratch_.path() / "journal"; }

private:
    TemporaryDirectory scratch_;
    std::string outer_ = environment(kJournalVariable);
};

std::string cause_of(const Failure& failure) {
    return *failure.what() != '\0' ? failure.what() : "the program could not be built";
}

Suppressions suppressions_of(const RunRequest& request) {
    Suppressions suppressions;
    for (const std::string& path : request.suppression_files) suppressions.parse(read_input(path), path);
    for (const std::string& rule : request.suppression_rules) suppressions.parse(rule, "--suppress");
    for (const std::string& path : request.baselines) add_baseline(path, suppressions);
    // They reach the program in one environment variable, which Linux limits to 128 KiB.
    constexpr size_t kMostRuleBytes = size_t{120} << 10U;
    if (suppressions.text().size() > kMostRuleBytes) {
        throw Failure(kExitUsage, fmt::format("the suppressions are longer than the limit of {} KiB; join some with *",
                                              kMostRuleBytes >> 10U));
    }
    return suppressions;
}

std::string kernel_patterns_of(const RunRequest& request) {
    for (const std::string& pattern : request.kernels) {
        if (trim(pattern).empty() || pattern.find('\n') != std::string::npos)
            throw Failure(kExitUsage, "--kernel takes one kernel's name, or a pattern such as 'add_*'");
    }
    return fmt::to_string(fmt::join(request.kernels, "\n"));
}

// A mistyped name must not pass for a clean kernel.
void require_kernels(const RunRequest& request, Outcome& outcome) {
    for (const std::string& pattern : request.kernels) {
        const auto fits = [&](const std::string& kernel) { return names_kernel(pattern, kernel); };
        if (std::ranges::any_of(outcome.kernels, fits)) continue;
        const std::string launched = fmt::format(" (the launches were of {})", fmt::join(outcome.kernels, ", "));
        outcome.add_gap(kExitUsage, fmt::format("--kernel '{}' matches no launch{}", pattern,
                                                outcome.kernels.empty() ? "" : launched));
    }
}

Ending run_all(const std::vector<Command>& commands, double timeout_seconds) {
    using Clock = std::chrono::steady_clock;
    std::optional<Clock::time_point> deadline;
    if (timeout_seconds > 0)
        deadline = Clock::now() + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(timeout_seconds));
    Ending ending;
    for (const Command& command : commands) {
        const std::string name = fs::path(command[0]).filename().string();
        if (commands.size() > 1) fmt::print(stderr, "toprope: running {}\n", name);
        const ProcessResult result = run_in_foreground(command, deadline);
        if (result.is_overdue) {
            fmt::print(stderr, "toprope: error: {} was stopped after the --timeout of {} s\n", name, timeout_seconds);
            return {
                kExitTimeout,
                {name, kExitTimeout, fmt::format("the run was cut short by the --timeout of {} s", timeout_seconds)}};
        }
        if (result.signal != 0) {
            const char* const signal = strsignal(result.signal);
            const int status = kExitSignalBase + result.signal;
            if (result.status == 0 || result.signal == SIGINT || result.signal == SIGTERM || result.signal == SIGPIPE)
                return {result.status, {name, status, fmt::format("the run was cut short by a signal ({})", signal)}};
            fmt::print(stderr, "toprope: {} was ended by a signal, outside any kernel: {}\n", name, signal);
            ending.stop = {name, status, fmt::format("{} was ended by a signal ({})", name, signal)};
        }
        if (ending.status == 0) ending.status = result.status;
    }
    return ending;
}

std::pair<Journal, Ending> run_with_journal(const RunRequest& request) {
    const OwnJournal journal;
    export_to_children(request.machine.variables());
    const std::vector<Command> commands = commands_of(request);
    Ending ending = run_all(commands, request.timeout_seconds);
    ending.is_own_program = commands != std::vector<Command>{request.after_dashes};
    return {read_journal(journal.path()), ending};
}

Outcome run_hiding(const RunRequest& request, const Suppressions& suppressions) {
    try {
        auto [journal, ending] = run_with_journal(request);
        Outcome outcome = outcome_of(journal, suppressions, ending);
        journal.findings = outcome.findings;
        if (ending.stop.status != 0) journal.setbacks.push_back(ending.stop);
        add_to_outer_journal(journal);
        return outcome;
    } catch (const Failure& failure) {
        const std::string cause = cause_of(failure);
        journal_setback({cause, failure.status(), cause});
        throw;
    }
}

}  // namespace

Variables MachineChoice::variables() const {
    Variables variables = toolkit_variables();
    if (!soc.empty()) variables.emplace_back("TOPROPE_SOC", chip_named(soc).name);
    if (threads != 0) variables.emplace_back("TOPROPE_THREADS", std::to_string(threads));
    if (seed) variables.emplace_back(kSeedVariable, std::to_string(*seed));
    return variables;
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

Outcome run(const RunRequest& request) { return run_hiding(request, Suppressions::from_environment()); }

int check(const RunRequest& request) {
    Outcome outcome;
    try {
        const Suppressions suppressions = suppressions_of(request);
        export_to_children({{kKernelsVariable, kernel_patterns_of(request)}});
        export_to_children({{kCheckVariable, "1"}, {kSuppressionsVariable, suppressions.text()}});
        if (request.follows_non_finite) export_to_children({{kNonFiniteVariable, "1"}});
        outcome = run_hiding(request, suppressions);
        require_kernels(request, outcome);
    } catch (const Failure& failure) {
        outcome.add_gap(failure.status(), cause_of(failure));
        write_reports(request.reports, outcome);
        throw;
    }
    if (outcome.gaps.empty() && outcome.tally.ended_launches != 0 && outcome.tally.checked_launches == 0)
        outcome.add_gap(kExitUsage, "every launch ran with the checker switched off");
    fmt::print(stderr, "{}{}\n", held_errors(outcome), summary_line(outcome));
    write_reports(request.reports, outcome);
    return outcome.verdict();
}

}  // namespace toprope::cli
