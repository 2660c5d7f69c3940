// Cooperative groups, beside the rest of the SIMT interface.
#pragma once

#include "toprope/simt/simt.h"

#if TOPROPE_HAS_REGISTERS
#include "toprope/simt/groups.h"
#endif
