// The host side of CPU mode: memory and launches that need no ACL.
#pragma once

#include "toprope/language/builtins.h"

enum class KernelMode : uint8_t { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t bytes, TOPROPE_SITE) { return toprope::abi::allocate_global(bytes, site); }
inline void GmFree(void* address, TOPROPE_SITE) { toprope::abi::free_global(address, site); }

// Assumed: MIX_MODE, the default, runs one vector core per block, as a kernel without cube work expects.
inline void SetKernelMode(KernelMode mode) {
    const bool cube = mode == KernelMode::AIC_MODE;
    toprope::abi::set_cpu_mode_shape(cube ? toprope::abi::KernelShape{1, 0} : toprope::abi::KernelShape{0, 1});
}

}  // namespace AscendC

#define ICPU_RUN_KF(kernel, blocks, ...)                                                                          \
    TOPROPE_LAUNCHER(::toprope::LaunchConfig(::toprope::Site(__FILE__, __LINE__), #kernel, blocks).in_cpu_mode(), \
                     kernel)(__VA_ARGS__)
