// What the commands' definitions share.
#pragma once

#include <CLI/CLI.hpp>
#include <span>

#include "cli/run_command.h"

namespace toprope::cli {

// An option as help and completion show it.
struct Flag {
    std::string name;
    std::string value;  // a placeholder such as DIR, or the choices as "on|off"; empty if it takes none
    std::string description;
};

// Without the hidden ones. A positional argument has no name.
std::vector<Flag> flags_of(const CLI::App& command);
// Those of `toprope cc`, whose dialect CLI11 cannot read.
const std::vector<Flag>& compiler_flags();
std::vector<const CLI::App*> visible_commands(const CLI::App& app);

// `usage` is what follows the options. `more` ends the help, and has the examples.
CLI::App& add_command(CLI::App& app, const char* name, const char* usage, const char* description,
                      const std::string& more);
// An option that can be repeated.
void add_list(CLI::App& command, const char* name, Command& values, const char* value_name, const char* description);
void add_machine_options(CLI::App& command, MachineChoice& machine);

// Runs the callback of the command that the arguments name, or shows the help that they ask for and returns false.
bool parse(CLI::App& app, std::span<const std::string> arguments);
// Arguments that a command does not know go to the compiler. Refuses those that are meant for toprope.
Command arguments_for_compiler(const CLI::App& command);

}  // namespace toprope::cli
