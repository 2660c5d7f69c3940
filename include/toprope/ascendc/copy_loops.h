// Loop mode, in which one copy between global memory and UB stands for two nested loops of them.
#pragma once

#include "toprope/abi/instruction.h"
#include "toprope/language/chip.h"

#if TOPROPE_DECLARES(CopyLoops)
namespace AscendC {

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

TOPROPE_INLINE void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType type, TOPROPE_SITE) {
    using toprope::abi::Route;
    toprope::abi::set_copy_loops(type == DataCopyMVType::OUT_TO_UB ? Route::GlobalToLocal : Route::LocalToGlobal,
                                 {loops.loop1Size, loops.loop2Size, loops.loop1SrcStride, loops.loop1DstStride,
                                  loops.loop2SrcStride, loops.loop2DstStride},
                                 site);
}

TOPROPE_INLINE void ResetLoopModePara(DataCopyMVType type, TOPROPE_SITE) { SetLoopModePara({1, 1}, type, site); }

}  // namespace AscendC
#endif
