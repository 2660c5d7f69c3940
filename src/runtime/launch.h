// Puts kernels on streams.
#pragma once

#include <map>
#include <string>

#include "toprope/abi/launch.h"

namespace toprope::runtime {

// Throws a Refusal.
void submit_launch(const abi::LaunchRequest& request);

// How often each kernel has been submitted, by its name.
using LaunchCounts = std::map<std::string, uint64_t, std::less<>>;
LaunchCounts launch_counts();

}  // namespace toprope::runtime
