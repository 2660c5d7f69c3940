#include "machine/grid/stack_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <span>

#include "machine/grid/sanitizers.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::machine {

TOPROPE_HASHED_FRAME uint64_t hash_stack(const char* begin, const char* end, uint64_t seed) {
    std::array<const abi::IdleCounter*, 32> counters{};
    size_t count = 0;
    for (const char* at = begin; at + sizeof(abi::IdleCounter) <= end && count < counters.size();
         at += alignof(abi::IdleCounter)) {
        const auto* const counter = reinterpret_cast<const abi::IdleCounter*>(at);
        if (counter->tag - reinterpret_cast<uintptr_t>(at) == abi::IdleCounter::kTagLessAddress)
            counters[count++] = counter;
    }
    const std::span found(counters.data(), count);
    std::ranges::sort(found, {}, &abi::IdleCounter::address);
    for (const abi::IdleCounter* counter : found) {
        if (counter->address < begin || counter->address + counter->bytes > end) continue;
        seed = XXH3_64bits_withSeed(begin, static_cast<size_t>(counter->address - begin), seed);
        begin = counter->address + counter->bytes;
    }
    return XXH3_64bits_withSeed(begin, static_cast<size_t>(end - begin), seed);
}

}  // namespace toprope::machine
