// The workspace that a kernel is given: the system's part, then the user's.
#pragma once

#include "toprope/language/builtins.h"

namespace AscendC {

inline constexpr uint64_t RESERVED_WORKSPACE = toprope::kSystemWorkspaceBytes;

TOPROPE_INLINE uint8_t* GetSysWorkSpacePtr(TOPROPE_SITE) {
    return static_cast<uint8_t*>(toprope::abi::system_workspace(site));
}

TOPROPE_INLINE void SetSysWorkspaceForce(uint8_t* workspace, TOPROPE_SITE) {
    toprope::abi::system_workspace(site) = workspace;
}

// Assumed: it leaves alone a workspace that the framework has set, since kernels pass it the user's part then.
TOPROPE_INLINE void SetSysWorkspace(uint8_t* workspace, TOPROPE_SITE) {
    if (GetSysWorkSpacePtr(site) == nullptr) SetSysWorkspaceForce(workspace, site);
}

// Assumed for the same reason: once the system's part is known, the argument plays no part.
TOPROPE_INLINE uint8_t* GetUserWorkspace(uint8_t* workspace, TOPROPE_SITE) {
    uint8_t* const system = GetSysWorkSpacePtr(site);
    return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(system != nullptr ? system : workspace) +
                                      RESERVED_WORKSPACE);
}

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
