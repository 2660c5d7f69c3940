// A copy of the Tensor API. The machine turns it into the instructions that the two layouts call for.
#pragma once

#include "toprope/abi/cube.h"

namespace toprope::abi {

// `outer` runs of `inner` elements. Strides count elements.
struct LayoutAxis {
    int64_t inner = 1;
    int64_t outer = 1;
    int64_t inner_stride = 0;
    int64_t outer_stride = 0;
};

// A batch of matrices. Of a feature map, each line is a matrix, with a row for each pixel and a column for each
// channel.
struct LayoutView {
    Ref ref;  // for the scales in L0A or L0B, their operand
    Type type;
    LayoutAxis batch{};
    LayoutAxis rows{};
    LayoutAxis columns{};
    LayoutAxis images{};
    bool is_image = false;
    bool bypasses_l2 = false;
};

struct LayoutCopy {
    const char* name;
    Site site;
    // Those that the user's operation names; without one, they follow from the addresses.
    bool has_route;
    Space from;
    Space to;
    LayoutView dst;
    LayoutView src;
    const ResultStore* store = nullptr;   // from L0C: all but the operands and their shapes
    LayoutView scales{};                  // its quantisation words
    const WindowLoad* windows = nullptr;  // for im2col, likewise
    uint64_t window_padding = 0;          // a feature_map without its size
};

inline ResultStore blank_store(const LayoutCopy& copy) {
    return {copy.name, copy.site, copy.dst.ref, copy.src.ref, copy.dst.type, copy.src.type, 0, 0, 0, 0};
}

TOPROPE_API void execute(TOPROPE_BORROWED const LayoutCopy& copy);

}  // namespace toprope::abi
