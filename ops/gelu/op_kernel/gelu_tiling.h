#pragma once

#include "../../common/layout.h"

struct GeluTiling {
    built_in::Grid grid;
    built_in::Element type;
    bool is_tanh;
};
