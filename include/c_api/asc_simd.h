// The Ascend C interface for kernels that work on pointers.
#pragma once

#include "toprope/language/builtins.h"

#include "toprope/c_api/copy.h"
#include "toprope/c_api/cube.h"
#include "toprope/c_api/debug.h"
#include "toprope/c_api/scalar.h"
#include "toprope/c_api/system.h"
#include "toprope/c_api/vector.h"
#include "toprope/cce/cube.h"
#include "toprope/cce/intrinsics.h"

#if TOPROPE_DECLARES(Registers)
#include "toprope/c_api/dimension_copy.h"
#include "toprope/reg/c_memory.h"
#include "toprope/simt/language.h"
#endif
