// A write into the on-chip memory of another core of the block. Each pipe of that core takes it over once a signal
// that covers it holds the pipe, so the order in which the host ran the two plays no part.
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

// Those from one pipe of one sender, which signals cover in this order.
struct DepositQueue {
    std::vector<Deposit> deposits;
    std::array<size_t, abi::kPipeCount> taken{};  // how many of them each pipe of the receiver has taken over
};

}  // namespace toprope::check
