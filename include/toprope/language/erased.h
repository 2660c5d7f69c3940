// The qualifiers, for a compiler that knows nothing of Ascend C.
#pragma once

// A kernel keeps a frame of its own, for debuggers and reports.
#define __global__ __attribute__((noinline))
#define __aicore__
#define __host__
#define __host_aicore__
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __callee__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __vector__
#define __cube__
#define __mix__(...)
#define __schedmode__(...)
#define __kfc_workspace__
#define __BLOCK_LOCAL__
#define __toprope_generated__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __local_mem__
