// What the compiler's own tests call, in the copy of a function that has hooks.
#pragma once

#include "toprope/abi/site.h"

namespace toprope::abi {

// Both kinds of core run a mixed kernel's code, and the arguments of a call mean nothing on one that skips it.
enum class ConstrainedCores : uint8_t { Any, Vector, Cube };

}  // namespace toprope::abi

// `file` and `line` are a Site's, or zero. A number follows for each line of `names`.
extern "C" TOPROPE_API __attribute__((cold)) void toprope_break_constraint(const char* message, const char* remedy,
                                                                           int64_t is_mild, int64_t cores, int64_t file,
                                                                           int64_t line, const char* names,
                                                                           ...) noexcept;
