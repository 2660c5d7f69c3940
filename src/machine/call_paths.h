// Which of the user's calls led to the running instruction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/finding.h"

namespace toprope::machine {

struct Core;

// A chain of calls as one number, which is cheap enough to keep for every access. Only code with hooks tells of its
// calls. Zero is the kernel's own body.
using CallPath = uint32_t;

extern __thread CallPath running_path __attribute__((tls_model("initial-exec")));

// These all give the innermost caller first.
std::vector<Place> callers_on(CallPath path);
// For an access through a pointer, which the optimiser may have moved out of its call.
std::vector<Place> callers_on(CallPath path, const void* return_address);
// From the core's stack, so for any code, and slow. Nothing if `place` is not on that stack.
std::vector<Place> callers_of(const Place& place, const Core& core, std::span<const void* const> instructions);
std::vector<Place> callers_of(const Place& place, const Core& running);

}  // namespace toprope::machine
