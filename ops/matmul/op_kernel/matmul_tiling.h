#pragma once

#include "../../common/layout.h"
#include "kernel_tiling/kernel_tiling.h"

struct MatmulTiling {
    AscendC::tiling::TCubeTiling cube;  // for one tile
    built_in::Grid grid;                // of one matrix of the output
    built_in::Loops batches;            // strides count matrices
    built_in::Element type;
    built_in::Element output_type;
    bool transposes_a;
    bool transposes_b;
    bool uses_hf32;
};
