#pragma once

#include "../../common/layout.h"

struct CastTiling {
    built_in::Grid grid;
    built_in::Element from;
    built_in::Element to;
};
