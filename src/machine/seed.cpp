#include "machine/seed.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace toprope::machine {

Chance chance_for(uint64_t seed, std::initializer_list<uint64_t> parts) {
    return Chance(XXH3_64bits_withSeed(parts.begin(), parts.size() * sizeof(uint64_t), seed));
}

void fill_with_garbage(char* data, size_t bytes, Chance& chance) {
    // Repeating is faster than drawing, and with a prime period no two tiles are alike.
    constexpr size_t kPeriod = 1021 * sizeof(uint64_t);
    size_t done = 0;
    for (; done < std::min(bytes, kPeriod); done += sizeof(uint64_t)) {
        const uint64_t word = chance();
        std::memcpy(data + done, &word, std::min(sizeof word, bytes - done));
    }
    for (; done < bytes; done += kPeriod) std::memcpy(data + done, data, std::min(kPeriod, bytes - done));
}

}  // namespace toprope::machine
