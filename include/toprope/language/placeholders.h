// Calls that the compiler's plug-in replaces, once it knows what no single function's text says.
#pragma once

#include "toprope/abi/addresses.h"
#include "toprope/abi/constraints.h"
#include "toprope/abi/launch.h"

#if defined(__TOPROPE_REWRITTEN__)
extern "C" {
// Whether this copy of the function tells the checker of its accesses through pointers.
bool toprope_has_hooks() noexcept;
// Of the kernel that this stands in, or of its twin for cube cores.
const toprope::abi::KernelUse* toprope_kernel_use(bool is_for_twin) noexcept;
// Lets the next pass's kernel take this one's arguments and its place.
void toprope_hand_over(bool is_wanted) noexcept;
}
#else
constexpr bool toprope_has_hooks() { return false; }
#endif
