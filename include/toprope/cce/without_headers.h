// The intrinsics, for a source that includes none of the headers that have them.
#pragma once

#include "toprope/language/builtins.h"

// They are made of the basic API, which such a source must not see.
namespace toprope_unseen {
using namespace AscendC;
}
#define AscendC toprope_unseen
#include "toprope/cce/cube.h"
#include "toprope/cce/intrinsics.h"
#undef AscendC
