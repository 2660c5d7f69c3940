// Chips as data. The figures are the vendor's published ones; none was measured by this project.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace toprope {

struct Architecture {
    std::string_view name;  // as --npu-arch takes it
    int npu_arch;           // __NPU_ARCH__
    int cce_aicore;         // __CCE_AICORE__
    uint32_t ub_bytes;
    uint32_t ub_reserved_bytes;  // at the top of UB; some calls keep temporaries there
    uint32_t l1_bytes;
    uint32_t l0a_bytes;
    uint32_t l0b_bytes;
    uint32_t l0c_bytes;
    uint32_t bias_bytes;
    uint32_t fixpipe_bytes;
    uint32_t l2_bytes_per_cycle;  // for one core
    uint32_t memory_bytes_per_cycle;
    uint32_t event_ids;
    uint32_t system_clock_mhz;
    bool has_combined_cores = false;  // each core has both the cube unit and the vector unit
    bool has_registers = false;       // register vector programming and SIMT
    bool waits_by_pipe = false;       // a cross-core wait holds only the pipe that it names
};

struct Chip {
    const char* name;
    const Architecture* architecture;
    uint32_t cube_cores;
    uint32_t vector_cores;
    uint32_t clock_mhz;
    uint64_t l2_bytes;
    uint64_t memory_bytes;
    uint32_t lone_vector_cores = 0;  // beside combined cores
};

std::span<const Chip> chips();
const Chip& default_chip();

// Names match in any letter case, and a family's name stands for its first chip. Both throw a Failure that tells a chip
// we lack from one that does not exist.
const Chip& chip_named(std::string_view name);
const Chip& first_chip_of(std::string_view architecture);

}  // namespace toprope
