#pragma once

#include "../../common/layout.h"
#include "kernel_tiling/kernel_tiling.h"

struct ConvolutionTiling {
    struct Axis {
        int64_t size;  // of the input
        int64_t taps;
        int64_t stride;
        int64_t dilation;
        int64_t padding;  // before the first element
    };

    // M is a group's output channels, K its input channels times the taps, and N the lanes of a whole tile.
    AscendC::tiling::TCubeTiling cube;
    built_in::Grid grid;  // of one output channel
    Axis down;
    Axis across;
    int64_t images;
    int64_t groups;
    int64_t group_channels;  // of the input
    // Each core has a slice of the workspace: its columns, then its product.
    int64_t columns_bytes;
    int64_t slice_bytes;
    uint32_t cores;
    uint32_t patch_pitch;
    built_in::Element type;
    built_in::Element bias_type;
    bool has_bias;
    bool uses_hf32;
};
