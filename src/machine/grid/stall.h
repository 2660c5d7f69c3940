// Decides when cores that all spin will spin for ever.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace toprope::machine {

// A core is taken to spin when its own state repeats. That leaves out global memory, which is too large to hash at
// each turn, so it is compared here before the verdict.
class Stall {
public:
    using Time = std::chrono::steady_clock::time_point;

    // To be asked again and again while no core seems to get on.
    bool is_hopeless(Time now);
    bool changes_memory() const { return changes_memory_; }

private:
    std::optional<Time> next_look_;
    std::optional<uint64_t> memory_;
    bool changes_memory_ = false;
};

}  // namespace toprope::machine
