// A write into the on-chip memory of another core of the block. That core takes it over at the first signal that covers
// it, so the order in which the host ran the two plays no part.
#pragma once

#include <utility>
#include <vector>

#include "check/core_order.h"
#include "check/global_shadow.h"

namespace toprope::check {

struct Deposit {
    uint8_t sender;
    Pipe pipe;
    Run run;      // with the sender's tick
    Clock known;  // what the sender knew the receiver to have finished
    std::vector<std::pair<Interval, Origin>> undefined{};
};

}  // namespace toprope::check
