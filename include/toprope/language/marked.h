// The qualifiers, as clang and src/compiler/plugin/ have to see them. `toprope cc` defines these after it has read
// them.
#pragma once

#include "erased.h"

// Unlike `annotate`, this attribute leaves no trace in the code.
#define TOPROPE_MARK(name) __attribute__((swift_attr(#name)))
#undef __global__
#undef __aicore__
#undef __host__
#undef __host_aicore__
#undef __simd_vf__
#undef __simd_callee__
#undef __simt_vf__
#undef __simt_callee__
#undef __callee__
#undef __launch_bounds__
#undef __maxnreg__
#undef __BLOCK_LOCAL__
#undef __toprope_generated__
#define __global__ __attribute__((noinline)) TOPROPE_MARK(global)
#define __aicore__ TOPROPE_MARK(aicore)
#define __host__ TOPROPE_MARK(host)
#define __host_aicore__ __host__ __aicore__
#define __simd_vf__ TOPROPE_MARK(simd_vf)
#define __simd_callee__ TOPROPE_MARK(simd_callee)
#define __simt_vf__ TOPROPE_MARK(simt_vf)
#define __simt_callee__ TOPROPE_MARK(simt_callee)
#define __callee__ TOPROPE_MARK(callee)
#define __launch_bounds__(...) TOPROPE_MARK(launch_bounds)
#define __maxnreg__(...) TOPROPE_MARK(maxnreg)
#define __BLOCK_LOCAL__ __aicore__
#define __toprope_generated__ TOPROPE_MARK(generated)

#if defined(__TOPROPE_ADDRESS_SPACES__)
#undef __gm__
#undef __ubuf__
#undef __local_mem__
#undef __cbuf__
#undef __ca__
#undef __cb__
#undef __cc__
#undef __fbuf__
#undef __biasbuf__
#define __gm__ __attribute__((opencl_global))
#define __ubuf__ __attribute__((opencl_local))
#define __local_mem__ __ubuf__
#define __cbuf__ __attribute__((address_space(1)))
#define __ca__ __attribute__((address_space(2)))
#define __cb__ __attribute__((address_space(3)))
#define __cc__ __attribute__((address_space(4)))
#define __biasbuf__ __attribute__((address_space(5)))
#define __fbuf__ __attribute__((address_space(6)))
#endif
