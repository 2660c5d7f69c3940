// The subcommands that have a file of their own. Each adds its options and a callback, and main.cpp lists it.
#pragma once

#include <CLI/CLI.hpp>

namespace toprope::cli {

// A callback throws a Failure to end with a status other than 0.
void add_build_commands(CLI::App& app);

}  // namespace toprope::cli
