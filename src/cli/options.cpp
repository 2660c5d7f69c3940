#include "cli/options.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/text.h"

namespace toprope::cli {
namespace {

// CLI11 would show the parser's types and limits, and nothing of the arguments that it passes on.
class Formatter : public CLI::Formatter {
public:
    explicit Formatter(std::string usage) : usage_(std::move(usage)) { column_width(kColumn); }

    std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
        return fmt::format("\nUsage: {} [options] {}\n", name, usage_);
    }
    std::string make_option_opts(const CLI::Option* option) const override {
        return option->get_positional() || option->get_items_expected_max() == 0 ? "" : ' ' + value_of(*option);
    }

    static std::string value_of(const CLI::Option& option) {
        const std::string type = option.get_type_name();
        return type.substr(0, type.find(':'));
    }

private:
    static constexpr size_t kColumn = 28;
    std::string usage_;
};

size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i < row.size(); ++i) {
            const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

// The name that `word` is a slip of the fingers for, or nothing.
std::string meant_by(const std::string& word, const Command& names) {
    const auto distance = [&](const std::string& name) { return edit_distance(word, name); };
    const auto closest = std::ranges::min_element(names, {}, distance);
    const size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
    return closest != names.end() && distance(*closest) <= (letters > 4 ? 2 : 1) ? *closest : "";
}

Command long_names(const std::vector<Flag>& flags) {
    Command names;
    for (const Flag& flag : flags) {
        if (flag.name.starts_with("--")) names.push_back(flag.name);
    }
    return names;
}

[[noreturn]] void refuse_command(const CLI::App& app, const std::string& word) {
    Command names;
    for (const CLI::App* command : visible_commands(app)) names.push_back(command->get_name());
    const std::string meant = meant_by(word, names);
    std::error_code error;
    throw Failure(kExitUsage, fmt::format("'{}' is not a command; {}", word,
                                          !meant.empty()            ? fmt::format("did you mean '{}'?", meant)
                                          : fs::exists(word, error) ? fmt::format("to run it: toprope run {}", word)
                                                                    : "see 'toprope --help'"));
}

}  // namespace

std::vector<Flag> flags_of(const CLI::App& command) {
    std::vector<Flag> flags;
    for (const CLI::Option* option : command.get_options()) {
        if (option->get_group().empty()) continue;
        flags.push_back({option->get_positional() ? "" : option->get_name(),
                         option->get_items_expected_max() == 0 ? "" : Formatter::value_of(*option),
                         option->get_description()});
    }
    return flags;
}

std::vector<const CLI::App*> visible_commands(const CLI::App& app) {
    return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

CLI::App& add_command(CLI::App& app, const char* name, const char* usage, const char* description,
                      const std::string& more) {
    return *app.add_subcommand(name, description)
                ->group("Commands")
                ->footer(more)
                ->formatter(std::make_shared<Formatter>(usage));
}

void add_list(CLI::App& command, const char* name, Command& values, const char* value_name, const char* description) {
    command.add_option(name, values, description)->type_name(value_name)->allow_extra_args(false);
}

void add_machine_options(CLI::App& command, MachineChoice& machine) {
    command.add_option("--soc", machine.soc, "The chip (default Ascend910B1)")->type_name("CHIP");
    command.add_option("--threads", machine.threads, "Host threads for the cores (default all)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024));
}

bool parse(CLI::App& app, std::span<const std::string> arguments) {
    std::string name = app.get_name();
    if (!visible_commands(app).empty() && !arguments.empty() && !arguments.front().starts_with('-')) {
        const auto is_named = [&](const CLI::App* command) { return command->get_name() == arguments.front(); };
        if (std::as_const(app).get_subcommands(is_named).empty()) refuse_command(app, arguments.front());
        name += ' ' + arguments.front();
    }
    try {
        app.parse(Command(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& done) {
        app.exit(done);
        return false;
    } catch (const CLI::ParseError& error) {
        throw Failure(kExitUsage, fmt::format("{}; see '{} --help'", error.what(), name));
    }
    return true;
}

Command arguments_for_compiler(const CLI::App& command) {
    Command arguments = command.remaining();
    for (const std::string& argument : arguments) {
        const std::string name = argument.substr(0, argument.find('='));
        if (name == "--check" && command.get_name() == "run")
            throw Failure(kExitUsage, "'toprope run --check' would check nothing; use 'toprope check'");
        if (!name.starts_with("--") || std::ranges::count(long_names(compiler_flags()), name) != 0) continue;
        for (const CLI::App* other : visible_commands(*command.get_parent())) {
            if (other->get_allow_extras() && std::ranges::count(long_names(flags_of(*other)), name) != 0)
                throw Failure(kExitUsage, fmt::format("{} goes with 'toprope {}'", name, other->get_name()));
        }
        Command known = long_names(flags_of(command));
        append(known, long_names(compiler_flags()));
        if (const std::string meant = meant_by(name, known); !meant.empty())
            throw Failure(kExitUsage, fmt::format("there is no option {}; did you mean {}?", name, meant));
    }
    return arguments;
}

}  // namespace toprope::cli
