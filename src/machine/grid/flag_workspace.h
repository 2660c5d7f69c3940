// On the chip, IBSet and the software SyncAll count in a workspace that must start as zeros. Here they leave it alone.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// Tells a checker of a flag that is not zero. Each is the first word of 32 bytes.
void check_cleared(Core& core, const char* call, const abi::Ref& workspace, uint64_t flags, Site site);

}  // namespace toprope::machine
