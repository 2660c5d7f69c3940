// Cooperative groups, beside the rest of the SIMT interface.
#pragma once

#include "toprope/simt/simt.h"

#if TOPROPE_DECLARES(Threads)
#include "toprope/simt/groups.h"
#endif
