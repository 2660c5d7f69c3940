// Integers that overflow. Code with hooks gives each a mark, which holds the number that it should have been, and
// brings the mark along to every offset and length. So a hash is no finding, and nor is a wrap that cancels out.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// For an access out of bounds: if an overflow has been reported on this core, the remedy is to fix that.
void blame_overflow(const Core& core, Finding& finding);

}  // namespace toprope::machine
