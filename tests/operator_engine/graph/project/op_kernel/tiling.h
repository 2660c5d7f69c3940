#pragma once

#include <cstdint>

struct Tiling {
    int64_t count;
    float factor;
};
