#pragma once

#include "../../common/layout.h"

// The tensor is some matrices, one after another. The last axis is their rows, and any other is their columns.
struct SoftmaxTiling {
    built_in::Grid grid;
    int64_t matrices;
    built_in::Element type;
    bool is_along_rows;
};
