// Running other programs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace toprope {

using Command = std::vector<std::string>;

enum class Capture : uint8_t { Nothing, Output, Errors, Both };

struct ProcessResult {
    int status = 0;  // 128 plus the signal's number, if one ended the program
    int signal = 0;
    std::string text;  // what was captured
};

// Throws a Failure if the program cannot be started.
ProcessResult run_process(const Command& command, Capture capture = Capture::Nothing);

// Runs the user's program. Signals that ask this process to stop reach the program, and this process outlives it.
ProcessResult run_in_foreground(const Command& command);

std::optional<std::filesystem::path> find_program(const std::string& name);

template <class Range>
void append(Command& command, const Range& more) {
    command.insert(command.end(), std::begin(more), std::end(more));
}

inline void append(Command& command, std::initializer_list<std::string> more) { command.insert(command.end(), more); }

}  // namespace toprope
