#include "profile/timing.h"

namespace toprope::profile {
namespace {

constexpr Timing kDav2201{.accuracy =
                              "The median error is 45% on timings that the model was not fitted to (77 timings of 11 "
                              "third-party vector kernels on an A2).",
                          .launch_us = 1.4,
                          .launch_us_per_core = 0.08,
                          .call_cycles = 2,
                          .queue_call_cycles = 8,
                          .element_cycles = 11,
                          .matmul_step_cycles = 300,
                          .vector_start_cycles = 22,
                          .repeat_cycles = 1,
                          .slow_lanes_per_cycle = 32,
                          .cube_start_cycles = 12,
                          .l0a_bytes_per_cycle = 256,
                          .l0b_bytes_per_cycle = 128,
                          .other_bytes_per_cycle = 128,
                          .bank_groups = 16,
                          .reads_per_group = 1,
                          .bank_bytes = 65536,
                          .copy_start_cycles = 21,
                          .memory_latency_cycles = 380,
                          .l2_latency_cycles = 200,
                          .memory_bytes_per_cycle = 50,
                          .l2_bytes_per_cycle = 110,
                          .memory_burst_cycles = 9,
                          .l2_burst_cycles = 4,
                          .rival_cycles = 0.25,
                          .line_bytes = 512,
                          .memory_bytes_per_us = 1.49e6,
                          .l2_bytes_per_us = 5.2e6,
                          .write_back_cost = 1.4,
                          .l2_usable = 0.8,
                          .signal_cycles = 300};

constexpr Timing dav3510() {
    Timing timing = kDav2201;
    timing.accuracy = "The median error is 35% on timings that the model was not fitted to (60 timings on the 950).";
    timing.launch_us = 1.3;
    timing.launch_us_per_core = 0.015;
    timing.element_cycles = 10;
    timing.matmul_step_cycles = 200;
    timing.vector_start_cycles = 30;
    timing.repeat_cycles = 2;
    timing.slow_lanes_per_cycle = 16;
    timing.l0b_bytes_per_cycle = 256;
    timing.bank_groups = 8;
    timing.reads_per_group = 2;
    timing.bank_bytes = 0;
    timing.copy_start_cycles = 39;
    timing.memory_latency_cycles = 480;
    timing.l2_bytes_per_cycle = 128;
    timing.l2_burst_cycles = 2;
    timing.line_bytes = 128;
    timing.memory_bytes_per_us = 1.6e6;
    return timing;
}

}  // namespace

Timing timing_of(const Chip& chip) {
    const Architecture& architecture = *chip.architecture;
    if (architecture.rates == abi::RatesFrom::Ascend950) return dav3510();
    Timing timing = kDav2201;
    if (architecture.rates == abi::RatesFrom::A2) return timing;
    // Assumed: A2's cores, behind the memory rates that the platform gives for one core.
    timing.accuracy = "The model has not been validated for this chip.";
    const double cores_by_clock = static_cast<double>(chip.cube_cores) * chip.clock_mhz;
    timing.memory_bytes_per_cycle = architecture.memory_bytes_per_cycle;
    timing.l2_bytes_per_cycle = architecture.l2_bytes_per_cycle;
    timing.memory_bytes_per_us = architecture.memory_bytes_per_cycle * cores_by_clock;
    timing.l2_bytes_per_us = architecture.l2_bytes_per_cycle * cores_by_clock;
    return timing;
}

}  // namespace toprope::profile
