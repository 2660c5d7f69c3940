#include "machine/grid/stall.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "machine/memory/global_memory.h"
#include "machine/settings.h"

namespace toprope::machine {
namespace {

uint64_t hash_global_memory() {
    uint64_t hash = 0;
    for (const AllocationPtr& allocation : live_allocations())
        hash = XXH3_64bits_withSeed(allocation->data, allocation->bytes, hash);
    return hash;
}

}  // namespace

bool Stall::is_hopeless(Time now) {
    const std::chrono::microseconds half_limit = std::chrono::microseconds(settings().stall_limit) / 2;
    if (!next_look_) next_look_ = now + half_limit;
    if (now <= *next_look_) return false;
    const uint64_t memory = hash_global_memory();
    if (memory == memory_) return true;
    changes_memory_ = memory_.has_value();
    memory_ = memory;
    next_look_ = std::chrono::steady_clock::now() + half_limit;  // the cores stood still during the hash
    return false;
}

}  // namespace toprope::machine
