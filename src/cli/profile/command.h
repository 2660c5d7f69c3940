// `toprope profile`.
#pragma once

#include <optional>

#include "cli/run_command.h"

namespace toprope::cli {

struct ProfileRequest {
    std::string folder = "toprope-profile";
    std::string baseline;
    std::string recorded;                 // launches that a program has recorded already, in place of running one
    std::optional<double> most_slowdown;  // in percent
};

// Returns the exit status.
int profile(const RunRequest& run_request, const ProfileRequest& request);

}  // namespace toprope::cli
