// What the cores share: L2, and the memory behind it.
#pragma once

#include <map>

#include "profile/timing.h"
#include "profile/trace.h"

namespace toprope::profile {

// What a transfer wastes because its rows straddle lines.
uint64_t misaligned_bytes(const Timing& timing, const Transfer& transfer);
// How long a transfer occupies its pipe if it has the memory to itself and `missed` of it is not in L2.
double pipe_cycles(const Timing& timing, const Transfer& transfer, double missed, double rivals = 0);

// What a transfer finds in L2.
struct Lookup {
    float missed = 0;        // the share of its lines
    float memory_bytes = 0;  // fetched for it, with the write-backs that it causes
    uint32_t rivals = 0;
};

// Least recently used, by a line's age in bytes brought in since. Assumed: a launch finds it empty.
class L2Cache {
public:
    L2Cache(const Timing& timing, const Chip& chip);

    // Transfers must come in the order of their starts.
    Lookup look_up(const Transfer& transfer, const GlobalBuffer& buffer, uint32_t core, double start);

private:
    static constexpr uint32_t kLineBytes = 512;

    struct Reading {
        double until = 0;
        uint32_t last_core = 0;
        uint32_t rivals = 0;
    };

    uint32_t count_rivals(const Transfer& transfer, uint32_t core, double start);

    const Timing& timing_;
    uint32_t capacity_lines_;
    uint32_t brought_in_ = 1;
    uint32_t written_lines_ = 0;
    std::map<uintptr_t, std::vector<uint32_t>> ages_;  // by buffer and line: `brought_in_` at its last use
    std::map<uintptr_t, Reading> readings_;
};

// Serves transfers first come, first served.
class Bandwidth {
public:
    explicit Bandwidth(double bytes_per_cycle) : cycles_per_byte_(1 / bytes_per_cycle) {}

    // Returns when the bytes have passed.
    double serve(double start, double bytes) {
        if (bytes == 0) return start;
        busy_cycles_ += bytes * cycles_per_byte_;
        return free_at_ = std::max(free_at_, start) + bytes * cycles_per_byte_;
    }
    double busy_cycles() const { return busy_cycles_; }

private:
    double cycles_per_byte_;
    double free_at_ = 0;
    double busy_cycles_ = 0;
};

}  // namespace toprope::profile
