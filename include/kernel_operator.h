// The Ascend C interface for kernels.
#pragma once

#include "toprope/ascendc/basic.h"
#include "toprope/ascendc/inner_calls.h"
#include "toprope/cce/cube.h"
#include "toprope/cce/intrinsics.h"
#include "toprope/cube/cube.h"
#include "toprope/cube/gemm.h"
#include "toprope/math/math.h"
#include "toprope/matmul/matmul.h"
#include "toprope/nn/nn.h"
#include "toprope/operator/kernel.h"

#if TOPROPE_DECLARES(Registers)
#include "toprope/ascendc/by_registers.h"
#include "toprope/ascendc/dimension_copy.h"
#include "toprope/ascendc/flexible_scalars.h"
#include "toprope/ascendc/numeric_limits.h"
#include "toprope/ascendc/scalar_atomics.h"
#include "toprope/reg/barrier.h"
#include "toprope/reg/memory.h"
#include "toprope/simt/ascendc.h"
#endif

// Last, so that these see every form of each call.
#include "toprope/ascendc/addresses.h"

#if defined(ASCENDC_CPU_DEBUG)
#include "toprope/ascendc/cpu_mode.h"
#endif
