#pragma once

#include "../../common/layout.h"

// Elements that stay neighbours move together, as a run. Everything is counted in units of `unit_bytes`.
// Operand 0 of `outer` is the input, and operand 1 the output.
struct PermuteTiling {
    // Its columns are neighbours in the input. With `transposes`, they are whole runs, and its rows are neighbours in
    // the output. Without, each row is one run.
    built_in::Grid grid;
    built_in::Loops outer;
    int64_t input_stride;
    int64_t output_stride;
    uint32_t unit_bytes;
    uint32_t run_units;
    bool transposes;
};
