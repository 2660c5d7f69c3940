// `toprope run` and `toprope check`.
#pragma once

#include <cstdint>
#include <string>

#include "base/process.h"
#include "cli/environment.h"

namespace toprope::cli {

struct MachineChoice {
    std::string soc;
    uint32_t threads = 0;

    Variables variables() const;
};

struct RunRequest {
    Command build_arguments;  // sources or a folder, and compiler flags
    Command after_dashes;     // the program's arguments, or the command to run
    MachineChoice machine;
    std::string target;
    double timeout_seconds = 0;  // zero for none
    std::string outer_journal;   // that of a command around this one, which hears of the findings too

    bool checks = false;
    Command reports;
    Command suppression_files;
    Command suppression_rules;
};

// Returns the exit status.
int run(const RunRequest& request);

}  // namespace toprope::cli
