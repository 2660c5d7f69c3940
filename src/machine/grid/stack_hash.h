// A stack as one number, by which a core that spins is seen to repeat itself.
#pragma once

#include <cstdint>

namespace toprope::machine {

// Leaves out the counters that the compiler has marked as steering nothing. The stack must lie where it ran.
uint64_t hash_stack(const char* begin, const char* end, uint64_t seed);

}  // namespace toprope::machine
