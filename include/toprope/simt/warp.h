// Barriers, fences, and what the lanes of a warp do together.
#pragma once

#include "toprope/simt/language.h"

namespace toprope::simt {

using abi::simt::kLanes;
using abi::simt::Spot;

TOPROPE_INLINE uint32_t thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
TOPROPE_INLINE uint32_t lane() { return thread_rank() % kLanes; }

template <class T>
TOPROPE_INLINE uint64_t to_word(T value) {
    static_assert(sizeof(T) <= 8 && std::is_trivially_copyable_v<T>, "threads exchange values of at most 8 bytes");
    uint64_t word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
}

template <class T>
TOPROPE_INLINE T from_word(uint64_t word) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &word, sizeof value);
    return value;
}

template <class T>
TOPROPE_INLINE T shuffle(T value, uint32_t source, const char* name, const Spot& spot) {
    return from_word<T>(abi::simt::gather(to_word(value), nullptr, name, spot).values[source]);
}

TOPROPE_INLINE const abi::simt::Gathered& vote(bool predicate, const char* name, const Spot& spot) {
    return abi::simt::gather(predicate ? 1 : 0, nullptr, name, spot);
}

// The first lane of this thread's group of `width`.
TOPROPE_INLINE uint32_t group_start(int32_t width, const Spot& spot) {
    if (width < 1 || width > warpSize || (width & (width - 1)) != 0)
        abi::simt::refuse("a shuffle's width", width, "1, 2, 4, 8, 16 or 32", spot.site);
    return lane() & ~static_cast<uint32_t>(width - 1);
}

template <class T>
T wrapping_sum(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
    } else {
        return a + b;
    }
}

template <class T, T (*kOperation)(T, T)>
TOPROPE_INLINE T reduce(T value, const char* name, const Spot& spot) {
    const auto combine = [](uint64_t a, uint64_t b) { return to_word(kOperation(from_word<T>(a), from_word<T>(b))); };
    return from_word<T>(abi::simt::gather(to_word(value), combine, name, spot).combined);
}

}  // namespace toprope::simt

TOPROPE_INLINE void asc_syncthreads(TOPROPE_SPOT) { toprope::abi::simt::sync_threads(0, "asc_syncthreads", spot); }
TOPROPE_INLINE void asc_threadfence(TOPROPE_SPOT) { toprope::abi::simt::fence(true, spot); }
TOPROPE_INLINE void asc_threadfence_block(TOPROPE_SPOT) { toprope::abi::simt::fence(false, spot); }

TOPROPE_INLINE int32_t laneid() { return static_cast<int32_t>(toprope::simt::lane()); }
TOPROPE_INLINE int32_t lanemask_eq() { return static_cast<int32_t>(1U << toprope::simt::lane()); }
TOPROPE_INLINE int32_t lanemask_lt() { return static_cast<int32_t>((1U << toprope::simt::lane()) - 1); }
TOPROPE_INLINE int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
TOPROPE_INLINE int32_t lanemask_gt() { return ~lanemask_le(); }
TOPROPE_INLINE int32_t lanemask_ge() { return ~lanemask_lt(); }

TOPROPE_INLINE uint32_t asc_activemask(TOPROPE_SPOT) {
    return toprope::simt::vote(true, "asc_activemask", spot).active;
}

TOPROPE_INLINE uint32_t asc_ballot(int32_t predicate, TOPROPE_SPOT) {
    return toprope::simt::vote(predicate != 0, "asc_ballot", spot).nonzero;
}

TOPROPE_INLINE int32_t asc_any(int32_t predicate, TOPROPE_SPOT) {
    return toprope::simt::vote(predicate != 0, "asc_any", spot).nonzero != 0 ? 1 : 0;
}

TOPROPE_INLINE int32_t asc_all(int32_t predicate, TOPROPE_SPOT) {
    return toprope::simt::vote(predicate == 0, "asc_all", spot).nonzero == 0 ? 1 : 0;
}

template <class T>
TOPROPE_INLINE T asc_shfl(T value, int32_t source, int32_t width = warpSize, TOPROPE_SPOT) {
    const uint32_t start = toprope::simt::group_start(width, spot);
    return toprope::simt::shuffle(value, start + static_cast<uint32_t>(source & (width - 1)), "asc_shfl", spot);
}

template <class T>
TOPROPE_INLINE T asc_shfl_up(T value, uint32_t delta, int32_t width = warpSize, TOPROPE_SPOT) {
    const uint32_t own = toprope::simt::lane();
    const bool is_inside = delta <= own - toprope::simt::group_start(width, spot);
    return toprope::simt::shuffle(value, is_inside ? own - delta : own, "asc_shfl_up", spot);
}

template <class T>
TOPROPE_INLINE T asc_shfl_down(T value, uint32_t delta, int32_t width = warpSize, TOPROPE_SPOT) {
    const uint32_t own = toprope::simt::lane();
    const bool is_inside = delta < toprope::simt::group_start(width, spot) + static_cast<uint32_t>(width) - own;
    return toprope::simt::shuffle(value, is_inside ? own + delta : own, "asc_shfl_down", spot);
}

// Documented: a lane may read from an earlier group, and not from a later one.
template <class T>
TOPROPE_INLINE T asc_shfl_xor(T value, int32_t mask, int32_t width = warpSize, TOPROPE_SPOT) {
    const uint32_t own = toprope::simt::lane();
    const uint32_t other = own ^ static_cast<uint32_t>(mask);
    const bool is_inside = other < toprope::simt::group_start(width, spot) + static_cast<uint32_t>(width);
    return toprope::simt::shuffle(value, is_inside ? other : own, "asc_shfl_xor", spot);
}

#define TOPROPE_REDUCTION(name, operation, T)                                             \
    TOPROPE_INLINE T name(T value, TOPROPE_SPOT) {                                        \
        return toprope::simt::reduce<T, toprope::simt::operation<T>>(value, #name, spot); \
    }
#define TOPROPE_REDUCTIONS(T)                          \
    TOPROPE_REDUCTION(asc_reduce_add, wrapping_sum, T) \
    TOPROPE_REDUCTION(asc_reduce_max, larger, T)       \
    TOPROPE_REDUCTION(asc_reduce_min, smaller, T)
TOPROPE_REDUCTIONS(int32_t)
TOPROPE_REDUCTIONS(uint32_t)
TOPROPE_REDUCTIONS(float)
TOPROPE_REDUCTIONS(half)
#undef TOPROPE_REDUCTIONS
#undef TOPROPE_REDUCTION
