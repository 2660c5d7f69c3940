#pragma once

#include "../../common/layout.h"

struct GeluMulTiling {
    built_in::Grid grid;  // of the output
    built_in::Element type;
    bool is_tanh;
};
