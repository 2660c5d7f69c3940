// What the environment chooses for this process. A bad value ends the program with a message.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/chip.h"
#include "machine/seed.h"

namespace toprope::machine {

struct Settings {
    uint32_t threads;
    uint32_t devices;
    std::chrono::milliseconds stall_limit;
    bool saturates;  // the mode that each device starts in
};

const Settings& settings();

// Fixed by the first call.
const Chip& chosen_chip();

// For the launches and allocations to come. It starts as TOPROPE_SEED.
Seed current_seed();
void set_seed(Seed seed);

}  // namespace toprope::machine
