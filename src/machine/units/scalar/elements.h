// The scalar unit's loads and stores.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// Called before the kernel's own code makes the access.
void note_pointer_access(Core& core, char* address, uint32_t bytes, const work::Element& how);

}  // namespace toprope::machine
