// Puts kernels on streams.
#pragma once

#include <map>
#include <string>

#include "runtime/stream.h"
#include "toprope/abi/launch.h"

namespace toprope::runtime {

// These throw a Refusal. The second takes the stream whatever the thread's context is.
void submit_launch(const abi::LaunchRequest& request);
void submit_launch(const abi::LaunchRequest& request, Stream& stream);

// How often each kernel has been submitted, by its name.
using LaunchCounts = std::map<std::string, uint64_t, std::less<>>;
LaunchCounts launch_counts();

}  // namespace toprope::runtime
