// The workspace that a kernel is given: the system's part, then the user's.
#pragma once

#include "toprope/language/builtins.h"

namespace AscendC {

inline constexpr uint64_t RESERVED_WORKSPACE = toprope::kSystemWorkspaceBytes;

TOPROPE_INLINE __gm__ uint8_t* GetSysWorkSpacePtr(TOPROPE_SITE) {
    return toprope::placed<__gm__ uint8_t>(toprope::abi::system_workspace(site));
}

TOPROPE_INLINE void SetSysWorkspaceForce(__gm__ uint8_t* workspace, TOPROPE_SITE) {
    toprope::abi::system_workspace(site) = workspace;
}

// Assumed: it leaves alone a workspace that the framework has set, since kernels pass it the user's part then.
TOPROPE_INLINE void SetSysWorkspace(__gm__ uint8_t* workspace, TOPROPE_SITE) {
    if (GetSysWorkSpacePtr(site) == nullptr) SetSysWorkspaceForce(workspace, site);
}

// Assumed for the same reason: once the system's part is known, the argument plays no part.
TOPROPE_INLINE __gm__ uint8_t* GetUserWorkspace(__gm__ uint8_t* workspace, TOPROPE_SITE) {
    __gm__ uint8_t* const system = GetSysWorkSpacePtr(site);
    return reinterpret_cast<__gm__ uint8_t*>(reinterpret_cast<uintptr_t>(system != nullptr ? system : workspace) +
                                             RESERVED_WORKSPACE);
}

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
