#pragma once

#include <cstdint>

struct Tiling {
    int64_t count;
    int64_t lists;
    float factor;
};
