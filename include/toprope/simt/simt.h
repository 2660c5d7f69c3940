// The SIMT interface. It is empty for a chip without SIMT, since sources for several chips include it unguarded.
#pragma once

#include "toprope/language/builtins.h"

#if TOPROPE_DECLARES(Threads)
#include "toprope/simt/constants.h"
#include "toprope/simt/conversions.h"
#include "toprope/simt/memory.h"
#include "toprope/simt/narrow_math.h"
#endif
