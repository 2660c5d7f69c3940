// The chips of toprope/abi/chips.h, by name.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "toprope/abi/architecture.h"

namespace toprope {

using abi::Architecture;

struct Chip {
    const Architecture* architecture;
    const char* name;
    const char* family;  // as an operator's definition names it
    uint32_t cube_cores;
    uint32_t vector_cores;
    uint32_t clock_mhz;
    uint64_t l2_bytes;
    uint64_t memory_bytes;
    uint32_t lone_vector_cores = 0;  // beside combined cores
};

std::span<const Chip> chips();
const Chip& default_chip();

// Names match in any letter case, and a family's name stands for its first chip. These throw a Failure that tells a
// chip we lack from one that does not exist.
const Chip& chip_named(std::string_view name);
const Chip& first_chip_of(std::string_view architecture);
// For the older spelling, which names a kind of core too, as in dav-c220-vec.
const Chip& first_chip_with_core(std::string_view core);

// The family of a chip or of a family, in any spelling. A name that is not known is its own, in lower case.
std::string family_of(std::string_view chip);

}  // namespace toprope
