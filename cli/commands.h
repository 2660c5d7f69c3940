// The subcommands that have a file of their own. Each adds its options and a callback, and main.cpp lists it.
#pragma once

#include <CLI/CLI.hpp>
#include <span>

namespace toprope::cli {

// A callback throws a Failure to end with a status other than 0.
void add_build_commands(CLI::App& app);
void add_new_command(CLI::App& app);

int atc(std::span<const std::string> arguments);
int msopgen(std::span<const std::string> arguments);
int test_project(std::span<const std::string> arguments);

}  // namespace toprope::cli
