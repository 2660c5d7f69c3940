// Ascend950's atomic operations of the scalar unit on global memory.
#pragma once

#include "toprope/simt/memory.h"

namespace AscendC {

// Code with hooks announces every atomic. Any other needs this for its bounds.
#define TOPROPE_BOUNDS(name) \
    if (!toprope_has_hooks()) toprope::abi::simt::note_atomic(address, sizeof(T), false, #name, site)

#define TOPROPE_ATOMIC(name, function, types, description)                                             \
    template <class T>                                                                                 \
    TOPROPE_INLINE T name(volatile __gm__ T* address, toprope::simt::Operand<T> value, TOPROPE_SITE) { \
        static_assert(types, #name " takes " description);                                             \
        TOPROPE_BOUNDS(name);                                                                          \
        return function(address, value, site);                                                         \
    }
#define TOPROPE_COMBINING(name, function)                                                   \
    TOPROPE_ATOMIC(name, function, (toprope::simt::kIsWord<T> || std::is_same_v<T, float>), \
                   "float, and 32-bit and 64-bit integers")
TOPROPE_COMBINING(AtomicAdd, asc_atomic_add)
TOPROPE_COMBINING(AtomicMax, asc_atomic_max)
TOPROPE_COMBINING(AtomicMin, asc_atomic_min)
TOPROPE_ATOMIC(AtomicExch, asc_atomic_exch, toprope::simt::kIsUnsignedWord<T>, "uint32_t and uint64_t")
#undef TOPROPE_COMBINING
#undef TOPROPE_ATOMIC

template <class T>
TOPROPE_INLINE T AtomicCas(volatile __gm__ T* address, toprope::simt::Operand<T> expected,
                           toprope::simt::Operand<T> value, TOPROPE_SITE) {
    static_assert(toprope::simt::kIsUnsignedWord<T>, "AtomicCas takes uint32_t and uint64_t");
    TOPROPE_BOUNDS(AtomicCas);
    return asc_atomic_cas(address, expected, value, site);
}
#undef TOPROPE_BOUNDS

}  // namespace AscendC
