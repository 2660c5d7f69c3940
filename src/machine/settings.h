// What the environment chooses for this process. A bad value ends the program with a message.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/chip.h"

namespace toprope::machine {

struct Settings {
    uint32_t threads;
    uint32_t devices;
    bool estimates;  // Reciprocal and Rsqrt give 8-bit estimates
    std::chrono::milliseconds stall_limit;
    std::atomic<bool> saturate;       // the cores' initial mode, which the host may change
    std::atomic<bool> checks{false};  // the checker is watching
};

Settings& settings();

// Fixed by the first call.
const Chip& chip();

}  // namespace toprope::machine
