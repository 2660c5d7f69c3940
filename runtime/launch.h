// Puts kernels on streams.
#pragma once

#include "toprope/abi/launch.h"

namespace toprope::runtime {

// Throws a Refusal.
void submit_launch(const abi::LaunchRequest& request);

}  // namespace toprope::runtime
