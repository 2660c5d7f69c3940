// What a kernel whose cores wait for each other tells the checker.
#pragma once

#include "toprope/abi/site.h"

namespace toprope::abi {

// The launch starts only when all of its cores are free.
TOPROPE_API void declare_batch_mode();
// Matmul objects use the cross-core flags below `count`.
TOPROPE_API void reserve_matmul_flags(uint32_t count, Site site);
// The SyncAll that takes no workspace, and some of the flags instead.
TOPROPE_API void sync_all_by_flags(bool with_cube_cores, Site site);

}  // namespace toprope::abi
