// Runs the programs in programs/ under `toprope check`, and reads what it found.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace toprope::test {

inline constexpr int kUsage = 64;
inline constexpr int kFound = 66;

enum class Sync : bool { Automatic, Manual };  // --cce-auto-sync on and off

// The path of the built programs/NAME.asc.
std::string program(const std::string& name, Sync sync = Sync::Automatic);

struct SourceLine {
    int number;
    std::string code;
    std::string comment;  // what follows code on the line, without the slashes
};
std::vector<SourceLine> source_of(const std::string& name);

struct CheckedRun : Outcome {
    nlohmann::json findings;
    int launches;
};
CheckedRun check(const std::string& command, const std::string& options = "");

}  // namespace toprope::test
