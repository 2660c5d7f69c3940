// Batch mode, and the cross-core flags that SyncAll and the Matmul object keep for themselves. Here those two do not
// use the program's flags, so a clash changes no result, and only a checker hears of it.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// Of the running core's launch.
bool is_in_batch_mode();

// CrossCoreSetFlag, in modes 0 to 2.
void note_flag_use(Core& core, uint32_t id, Site site);
void note_flag_raised(Core& core, CoreId receiver, uint32_t id, Site site);

}  // namespace toprope::machine
