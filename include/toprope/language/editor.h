// For clangd only: `toprope editor` has it read Ascend C as CUDA, the one language in which clang parses `<<<>>>`.
#pragma once
#pragma clang system_header

#if defined(__CUDA__)
// Its operators must match the compiler's own declarations, and clang's copy of it must not add CUDA's.
#include <new>
#define __CLANG_CUDA_WRAPPERS_NEW

// A launch's configuration becomes a call of one of these.
extern "C" int cudaConfigureCall(...);
extern "C" int __cudaPushCallConfiguration(...);  // NOLINT(bugprone-reserved-identifier)

// Any function may then call any other.
#pragma clang force_cuda_host_device begin
#define __device__
#include "toprope/language/builtins.h"
#undef __global__
#define __global__ __attribute__((global))
#endif
