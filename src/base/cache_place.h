// Where the build cache lies. python/toprope/_cache.py has the same place.
#pragma once

#include "base/files.h"

namespace toprope {

// It may not exist, and is relative if the user has no home.
fs::path cache_place();

}  // namespace toprope
