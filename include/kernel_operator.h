// The Ascend C interface for kernels.
#pragma once

#include "toprope/ascendc/basic.h"
#include "toprope/cce/intrinsics.h"
#include "toprope/cube/cube.h"
#include "toprope/math/math.h"
#include "toprope/matmul/matmul.h"
#include "toprope/nn/nn.h"
#include "toprope/operator/kernel.h"

#if TOPROPE_HAS_REGISTERS
#include "toprope/reg/memory.h"
#include "toprope/simt/ascendc.h"
#endif

#if defined(ASCENDC_CPU_DEBUG)
#include "toprope/ascendc/cpu_mode.h"
#endif
