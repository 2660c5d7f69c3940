#pragma once

#include "../../common/layout.h"

// The output is `outer.count()` matrices, one after another.
struct BinaryTiling {
    built_in::Grid grid;
    built_in::Loops outer;
    // Of each input. 0 repeats one row, or one column.
    int64_t row_strides[2];
    int64_t column_strides[2];
    built_in::Element type;
    bool lanes_are_integers;
    float alpha;
};

struct ScalarTiling {
    built_in::Grid grid;
    built_in::Element type;
    float value;
};
