// The Ascend C interface for kernels.
#pragma once

#include "toprope/language/builtins.h"

#include "toprope/ascendc/compare_select.h"
#include "toprope/ascendc/copy.h"
#include "toprope/ascendc/elementwise.h"
#include "toprope/ascendc/gather.h"
#include "toprope/ascendc/pipe.h"
#include "toprope/ascendc/reduce.h"
#include "toprope/ascendc/sync.h"
#include "toprope/ascendc/system.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/ascendc/utility.h"

#if defined(ASCENDC_CPU_DEBUG)
#include "toprope/ascendc/cpu_mode.h"
#endif
