// One seed chooses all that the chip leaves open: the order of pipes and of cores, and what fresh memory holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>

namespace toprope::machine {

// Without one, everything runs in program order and fresh memory holds a fixed pattern.
using Seed = std::optional<uint32_t>;

using Chance = std::mt19937_64;
// Independent of those with other `parts`.
Chance chance_for(uint64_t seed, std::initializer_list<uint64_t> parts);

// Any bits, so also infinities and NaNs.
void fill_with_garbage(char* data, size_t bytes, Chance& chance);

}  // namespace toprope::machine
