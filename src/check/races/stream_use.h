#pragma once

#include <vector>

#include "check/races/access_log.h"

namespace toprope::check {

// What one task, or one direct call, did to one allocation.
struct StreamUse {
    const char* name;
    Where where;
    const void* stream;  // null for a direct call
    uint64_t ticket;
    std::vector<Run> reads{};
    std::vector<Run> writes{};
    uint64_t era = 0;
};

}  // namespace toprope::check
