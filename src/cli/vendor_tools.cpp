// The vendor's profiler, sanitizer and debugger, as scripts call them: they are `toprope profile`, `check` and `debug`.
#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/journal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/debug_command.h"
#include "cli/msprof/run_folder.h"
#include "cli/profile/command.h"
#include "compiler/options.h"
#include "compiler/response_file.h"

namespace toprope::cli {
namespace {

constexpr const char* kProfilerHelp = R"(Predict each launch's time on the chip, as 'toprope profile -- PROGRAM' does

Usage: msopprof [simulator] [options] PROGRAM [ARGS]
       msprof [op [simulator]] [options] PROGRAM [ARGS]

Options:
  --application='COMMAND'   In place of PROGRAM and ARGS
  --output=DIR              Where the vendor's tables and toprope-profile/ go
  --soc-version=CHIP        The chip
  --kernel-name=PREFIX      With 'op': tables only for these kernels, with | between several
  --launch-count=N          With 'op': for this many launches (default 1)
  --launch-skip-before-match=N

Examples:
  msopprof simulator --soc-version=Ascend910B1 ./demo
)";

constexpr const char* kSanitizerHelp = R"(Find races, uninitialised data and misuse, as 'toprope check -- PROGRAM' does

Usage: mssanitizer [options] [--] PROGRAM [ARGS]

Every check runs, whichever --tool is given. Build with --sanitizer to have raw pointers checked too.

Examples:
  mssanitizer --tool=racecheck ./demo
)";

constexpr const char* kDebuggerHelp = R"(Start a program in gdb, as 'toprope debug -- PROGRAM' does

Usage: msdebug [--] PROGRAM [ARGS]

The commands are gdb's. Build with -O0 to see every variable.

Examples:
  msdebug ./demo
)";

struct Option {
    std::string name;
    std::string value;
};

Option option_in(const std::string& word) {
    const size_t equals = word.find('=');
    return {word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1)};
}

// Removes the options before the program. Those in `with_value` may have their value as the next word.
std::vector<Option> take_options(std::span<const std::string>& words,
                                 std::initializer_list<std::string_view> with_value) {
    std::vector<Option> options;
    const auto take = [&] { return std::exchange(words, words.subspan(1)).front(); };
    while (!words.empty() && words.front().starts_with('-') && words.front() != "--") {
        const bool takes_next = words.size() > 1 && is_one_of(words.front(), with_value);
        options.push_back(option_in(take()));
        if (takes_next) options.back().value = take();
    }
    return options;
}

// Returns whether an option asked for the help or the version.
bool answer_question(const std::vector<Option>& options, const char* help) {
    for (const Option& option : options) {
        if (!is_one_of(option.name, {"-h", "--help", "-v", "--version"})) continue;
        fmt::print("{}", is_one_of(option.name, {"-h", "--help"}) ? help : "toprope " TOPROPE_VERSION "\n");
        return true;
    }
    return false;
}

RunRequest request_to_run(Command application, const char* tool) {
    if (!application.empty() && application.front() == "--") application.erase(application.begin());
    if (application.empty()) throw Failure(kExitUsage, fmt::format("give the program to run; see '{} --help'", tool));
    // The vendor's tools run a program in the current folder by its bare name.
    if (std::error_code error;
        application.front().find('/') == std::string::npos && fs::is_regular_file(application.front(), error))
        application.front().insert(0, "./");
    RunRequest request;
    request.after_dashes = std::move(application);
    return request;
}

size_t count_in(const Option& option, long long least) {
    const std::optional<long long> count = parse_integer(option.value);
    if (count && *count >= least) return static_cast<size_t>(*count);
    throw Failure(kExitUsage, fmt::format("{} takes a number from {}, not '{}'", option.name, least, option.value));
}

}  // namespace

int msprof(std::span<const std::string> arguments, bool is_for_operators) {
    const auto take = [&](std::string_view word) {
        const bool is_next = !arguments.empty() && arguments.front() == word;
        if (is_next) arguments = arguments.subspan(1);
        return is_next;
    };
    is_for_operators |= take("op");
    const bool is_simulator = take("simulator");
    is_for_operators |= is_simulator;
    const std::vector<Option> options =
        take_options(arguments, {"--application", "--output", "--soc-version", "--kernel-name", "--launch-count",
                                 "--launch-skip-before-match"});
    if (answer_question(options, kProfilerHelp)) return 0;
    Command application;
    fs::path output;
    std::string soc;
    LaunchChoice choice;
    // The other options choose among the chip's counters, and every launch gets all that the model has.
    for (const Option& option : options) {
        const auto& [name, value] = option;
        if (name == "--config")
            throw Failure(kExitUnimplemented, "msprof --config is not implemented yet; give the program to run");
        if (name == "--output") output = value;
        if (name == "--soc-version") soc = value;
        if (name == "--application") application = compiler::words_in(value, name);
        if (name == "--kernel-name") choice.names = value;
        if (name == "--launch-count") choice.count = count_in(option, 1);
        if (name == "--launch-skip-before-match") choice.skipped = count_in(option, 0);
    }
    append(application, arguments);
    RunRequest run_request = request_to_run(application, "msopprof");
    run_request.machine.soc = soc;
    ProfileRequest request;
    request.folder = (output / request.folder).string();
    request.write_more = [&](const nlohmann::json& profile) {
        TableFiles others;
        if (is_simulator) others["simulator/trace.json"] = read_file(fs::path(request.folder) / "trace.json");
        write_vendor_tables(output.empty() ? "." : output, profile,
                            is_for_operators ? std::optional(choice) : std::nullopt, std::move(others));
    };
    if (is_for_operators) export_to_children({{kCoreUsageVariable, "1"}});
    return profile(run_request, request);
}

int msdebug(std::span<const std::string> arguments) {
    const std::vector<Option> options = take_options(arguments, {});
    if (answer_question(options, kDebuggerHelp)) return 0;
    if (!options.empty())
        throw Failure(kExitUnimplemented,
                      fmt::format("msdebug {} is not implemented; see 'toprope help debug'", options[0].name));
    fmt::print(stderr, "toprope: this is gdb; 'help ascend-core' tells how to stop on one core\n");
    return debug(request_to_run({arguments.begin(), arguments.end()}, "msdebug"), {});
}

int mssanitizer(std::span<const std::string> arguments) {
    std::vector<Option> options = take_options(arguments, {"-t", "--tool"});
    if (answer_question(options, kSanitizerHelp)) return 0;
    // The vendor's sample gives these after the program.
    Command application;
    for (const std::string& word : arguments) {
        const Option option = option_in(word);
        if (arguments.front() != "--" && !option.value.empty() &&
            is_one_of(option.name, {"--tool", "--leak-check", "--check-unused-memory"}))
            options.push_back(option);
        else
            application.push_back(word);
    }
    for (const auto& [name, value] : options) {
        if (is_one_of(name, {"-t", "--tool"}) || value == "no") continue;
        fmt::print(stderr, "toprope: warning: mssanitizer {} is not implemented, and changes nothing\n", name);
    }
    const RunRequest request = request_to_run(application, "mssanitizer");
    // Under `toprope check` or `toprope profile`, it only has to run the program.
    const bool is_observed = is_check_requested() || !environment(kProfileVariable).empty();
    return is_observed ? run_in_foreground(request.after_dashes).status : check(request);
}

}  // namespace toprope::cli
