#pragma once

#include "../../common/layout.h"

// A row of the grid is what is normalised together.
struct NormalizationTiling {
    built_in::Grid grid;
    built_in::Element type;
    built_in::Element parameter_type;  // of gamma and beta
    float epsilon;
    bool has_gamma;
    bool has_beta;
};
