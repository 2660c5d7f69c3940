// What the host's tiling function tells the kernel of MatmulCustom.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

struct MatmulCustomTilingData {
    AscendC::tiling::TCubeTiling cube;
    bool transA;
    bool transB;
};
