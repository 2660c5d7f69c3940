// Launches whose blocks wait for each other. Unless in batch mode, each starts on whatever cores are free, so those
// that may run at once can each hold the cores that another waits for.
#pragma once

#include <map>
#include <vector>

#include "check/races/stream_clock.h"
#include "check/source.h"
#include "machine/device.h"

namespace toprope::check {

struct BarrierLaunch {
    const char* name;
    Where where;
    const machine::Device* device;
    uint32_t cube_cores;
    uint32_t vector_cores;
    Knowledge known{};
};

class BarrierLaunches {
public:
    // Reports the earlier ones that it can deadlock with.
    void add(const BarrierLaunch& launch);

private:
    bool report_shortage(const BarrierLaunch& launch, uint32_t BarrierLaunch::* cores, uint32_t present,
                         const char* kind) const;

    // Each stream's launches, without those that a later one with as many cores stands for.
    std::map<uint32_t, std::vector<BarrierLaunch>> by_stream_;
};

}  // namespace toprope::check
