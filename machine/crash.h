// Turns a signal inside a kernel into a finding.
#pragma once

#include "machine/fiber.h"

namespace toprope::machine {

// Call it on each thread that runs kernels. Signals outside kernels go where they went before.
void catch_kernel_crashes();

Finding explain(Fiber& fiber, const Fiber::Crash& crash);

}  // namespace toprope::machine
