// Atomics, loads and stores with cache hints, and address spaces.
#pragma once

#include "toprope/simt/warp.h"

namespace toprope::simt {

// Keeps an argument out of deduction, so that it converts to what the pointer points to.
template <class T>
using Operand = std::remove_cv_t<Unplaced<T>>;

template <class T>
inline constexpr bool kIsWord = std::is_integral_v<T> && sizeof(T) >= 4;
template <class T>
inline constexpr bool kIsUnsignedWord = kIsWord<T> && std::is_unsigned_v<T>;
template <class T>
inline constexpr bool kIsExchanged =
    kIsWord<T> || std::is_same_v<T, float> || std::is_same_v<T, half2> || std::is_same_v<T, bfloat16x2_t>;
template <class T>
inline constexpr bool kIsAccumulated = kIsExchanged<T> || kIsNarrow<T>;

// Replaces the value by change(value), and returns the old one. Blocks on other host threads may be doing the same.
template <class T, class Change>
TOPROPE_INLINE T update(volatile T* address, Change change, bool is_exchange, const char* name, Site site) {
    if (toprope_has_hooks()) abi::simt::note_atomic(address, sizeof(T), is_exchange, name, site);
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
    auto* const bits = reinterpret_cast<volatile Bits*>(address);
    Bits seen = __atomic_load_n(bits, __ATOMIC_RELAXED);
    for (;;) {
        const T before = from_word<T>(seen);
        const auto after = static_cast<Bits>(to_word<T>(change(before)));
        if (__atomic_compare_exchange_n(bits, &seen, after, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) return before;
    }
}

template <class T>
T wrapping_difference(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
    } else {
        return a - b;
    }
}

template <class T>
Pair<T> larger(Pair<T> a, Pair<T> b) {
    return {larger(a.x, b.x), larger(a.y, b.y)};
}

template <class T>
Pair<T> smaller(Pair<T> a, Pair<T> b) {
    return {smaller(a.x, b.x), smaller(a.y, b.y)};
}

}  // namespace toprope::simt

// These take a pointer into any space.
#define TOPROPE_ATOMIC(name, types, is_exchange, result)                                                              \
    template <class Placed, class T = toprope::simt::Operand<Placed>>                                                 \
    TOPROPE_INLINE T name(volatile Placed* address, toprope::simt::Operand<Placed> value, TOPROPE_SITE) {             \
        using namespace toprope::simt;                                                                                \
        static_assert(types<T>, #name " does not take this type");                                                    \
        return update<T>(address, [value]([[maybe_unused]] T old) -> T { return result; }, is_exchange, #name, site); \
    }
TOPROPE_ATOMIC(asc_atomic_add, kIsAccumulated, false, wrapping_sum(old, value))
TOPROPE_ATOMIC(asc_atomic_sub, kIsExchanged, false, wrapping_difference(old, value))
TOPROPE_ATOMIC(asc_atomic_max, kIsAccumulated, false, larger(old, value))
TOPROPE_ATOMIC(asc_atomic_min, kIsAccumulated, false, smaller(old, value))
TOPROPE_ATOMIC(asc_atomic_and, kIsWord, false, (old & value))
TOPROPE_ATOMIC(asc_atomic_or, kIsWord, false, (old | value))
TOPROPE_ATOMIC(asc_atomic_xor, kIsWord, false, (old ^ value))
TOPROPE_ATOMIC(asc_atomic_inc, kIsUnsignedWord, false, (old >= value ? 0 : old + 1))
TOPROPE_ATOMIC(asc_atomic_dec, kIsUnsignedWord, false, (old == 0 || old > value ? value : old - 1))
TOPROPE_ATOMIC(asc_atomic_exch, kIsExchanged, true, value)
#undef TOPROPE_ATOMIC

// Assumed: floats are compared by their bits.
template <class Placed, class T = toprope::simt::Operand<Placed>>
TOPROPE_INLINE T asc_atomic_cas(volatile Placed* address, toprope::simt::Operand<Placed> expected,
                                toprope::simt::Operand<Placed> value, TOPROPE_SITE) {
    using namespace toprope::simt;
    static_assert(kIsExchanged<T>, "asc_atomic_cas does not take this type");
    return update<T>(
        address, [=](T old) { return to_word(old) == to_word(expected) ? value : old; }, true, "asc_atomic_cas", site);
}

// The threads' data cache is not modelled: every load sees the newest value.
template <class T>
TOPROPE_INLINE toprope::simt::Operand<T> asc_ldca(const T* address) {
    return *address;
}

template <class T>
TOPROPE_INLINE toprope::simt::Operand<T> asc_ldcg(const T* address) {
    return *address;
}

template <class T>
TOPROPE_INLINE void asc_stcg(T* address, toprope::simt::Operand<T> value) {
    *address = value;
}

template <class T>
TOPROPE_INLINE void asc_stwt(T* address, toprope::simt::Operand<T> value) {
    *address = value;
}

// A thread that calls these is usually waiting for another. The C API has the first too, so it is a template.
template <class = void>
TOPROPE_INLINE void asc_dcci_single(const volatile void* /*address*/, TOPROPE_SITE) {
    toprope::abi::poll(site);
}
TOPROPE_INLINE void asc_dcci_entire(const volatile void* /*address*/, TOPROPE_SITE) { toprope::abi::poll(site); }
TOPROPE_INLINE void asc_nop(TOPROPE_SITE) { toprope::abi::poll(site); }

#define TOPROPE_ADDRESS_SPACE(Name, name, memory)                                                              \
    inline unsigned int __is##Name(const volatile void* pointer) {                                             \
        return toprope::abi::simt::memory_of(pointer) == toprope::abi::simt::Memory::memory ? 1 : 0;           \
    }                                                                                                          \
    inline size_t __cvta_generic_to_##name(const volatile void* pointer, TOPROPE_SITE) {                       \
        return reinterpret_cast<uintptr_t>(pointer) -                                                          \
               toprope::abi::simt::base_of(toprope::abi::simt::Memory::memory, site);                          \
    }                                                                                                          \
    inline void* __cvta_##name##_to_generic(size_t address, TOPROPE_SITE) {                                    \
        return reinterpret_cast<void*>(toprope::abi::simt::base_of(toprope::abi::simt::Memory::memory, site) + \
                                       address);                                                               \
    }
TOPROPE_ADDRESS_SPACE(Global, global, Global)
TOPROPE_ADDRESS_SPACE(Ubuf, ubuf, Shared)
TOPROPE_ADDRESS_SPACE(Local, local, Stack)
#undef TOPROPE_ADDRESS_SPACE
