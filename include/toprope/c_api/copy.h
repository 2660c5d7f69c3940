// The C API's copies, and their atomic modes.
#pragma once

#include "toprope/c_api/vector.h"

#define TOPROPE_C_COPY(name, route)                                                                                   \
    TOPROPE_INLINE void name(TOPROPE_TO_##route void* dst, const TOPROPE_FROM_##route void* src, uint32_t bytes,      \
                             TOPROPE_SITE) {                                                                          \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Count,  \
                                              1, toprope::raw(dst), toprope::raw(src), 1, bytes});                    \
    }                                                                                                                 \
    TOPROPE_INLINE void name(TOPROPE_TO_##route void* dst, const TOPROPE_FROM_##route void* src,                      \
                             toprope::Stride16 bursts, toprope::Stride16 blocks, toprope::Stride16 src_gap,           \
                             toprope::Stride16 dst_gap, TOPROPE_SITE) {                                               \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Blocks, \
                                              1, toprope::raw(dst), toprope::raw(src), bursts, blocks, src_gap,       \
                                              dst_gap});                                                              \
    }                                                                                                                 \
    TOPROPE_INLINE void name##_sync(TOPROPE_TO_##route void* dst, const TOPROPE_FROM_##route void* src,               \
                                    uint32_t bytes, TOPROPE_SITE) {                                                   \
        name(dst, src, bytes, site);                                                                                  \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site);                                                    \
    }
TOPROPE_C_COPY(asc_copy_gm2ub, GlobalToLocal)
TOPROPE_C_COPY(asc_copy_ub2gm, LocalToGlobal)
TOPROPE_C_COPY(asc_copy_ub2ub, LocalToLocal)
#undef TOPROPE_C_COPY

// Assumed: as in DataCopyPad, the gap in global memory counts bytes. The C API's page says blocks for both.
#define TOPROPE_C_COPY_PADDED(name, route)                                                                             \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(TOPROPE_TO_##route T* dst, const TOPROPE_FROM_##route T* src, toprope::Stride16 bursts,   \
                             uint32_t bytes, toprope::Stride8 left_pad, toprope::Stride8 right_pad, uint32_t src_gap,  \
                             uint32_t dst_gap, TOPROPE_SITE) {                                                         \
        using toprope::abi::CopyInstruction;                                                                           \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Padded,  \
                                              sizeof(T), toprope::raw(dst), toprope::raw(src), bursts, bytes, src_gap, \
                                              dst_gap, left_pad, right_pad});                                          \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(TOPROPE_TO_##route T* dst, const TOPROPE_FROM_##route T* src, uint32_t bytes,             \
                             TOPROPE_SITE) {                                                                           \
        name(dst, src, 1, bytes, 0, 0, 0, 0, site);                                                                    \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name##_sync(TOPROPE_TO_##route T* dst, const TOPROPE_FROM_##route T* src, uint32_t bytes,      \
                                    TOPROPE_SITE) {                                                                    \
        name(dst, src, bytes, site);                                                                                   \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site);                                                     \
    }
TOPROPE_C_COPY_PADDED(asc_copy_gm2ub_align, GlobalToLocal)
TOPROPE_C_COPY_PADDED(asc_copy_ub2gm_align, LocalToGlobal)
#undef TOPROPE_C_COPY_PADDED

#if TOPROPE_DECLARES(CopyLoops)
enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP,
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4,
};

namespace toprope {

// Ascend950's strides run from one burst's start to the next one's, in bytes, where the record has gaps.
// Assumed: bursts whose pitch in UB is their length adjoin, as in DataCopyPad's compact mode.
template <class CacheMode>
TOPROPE_INLINE void copy_pitched(abi::CopyInstruction copy, uint32_t ub_pitch, uint64_t global_pitch, CacheMode cache) {
    const bool loads = copy.route == abi::Route::GlobalToLocal;
    abi::Ref& global = loads ? copy.src : copy.dst;
    if (static_cast<uint8_t>(cache) >= mode_of(asc_load_l2_cache_mode::NOTALLOC_KEEP))
        global.owner = abi::Ref::global(global.data).owner | abi::Ref::kBypassesL2;
    if (copy.bursts <= 1) return abi::execute(copy);
    const auto padded = static_cast<int64_t>(copy.length) + (copy.left_pad + copy.right_pad) * copy.element_bytes;
    if (ub_pitch % abi::kBlockBytes == 0) {
        (loads ? copy.dst_gap : copy.src_gap) =
            ub_pitch / abi::kBlockBytes - (padded + abi::kBlockBytes - 1) / abi::kBlockBytes;
    } else if (ub_pitch == copy.length && ub_pitch == padded) {
        copy.form = abi::CopyInstruction::Form::Compact;
    } else {
        abi::refuse("the stride in UB must be a multiple of 32 bytes, or the length of a burst without padding",
                    copy.site);
    }
    (loads ? copy.src_gap : copy.dst_gap) = static_cast<int64_t>(global_pitch - copy.length);
    abi::execute(copy);
}

}  // namespace toprope

template <class T, class CacheMode>
TOPROPE_INLINE void asc_copy_gm2ub_align(__ubuf__ T* dst, const __gm__ T* src, uint16_t bursts, uint32_t bytes,
                                         uint8_t left_pad, uint8_t right_pad, bool pads_with_constant,
                                         CacheMode cache_mode, uint64_t src_pitch, uint32_t dst_pitch, TOPROPE_SITE) {
    namespace abi = toprope::abi;
    if (!pads_with_constant && left_pad + right_pad != 0)
        abi::unimplemented("asc_copy_gm2ub_align that pads with the first element", site);
    toprope::copy_pitched({"asc_copy_gm2ub_align", site, abi::Route::GlobalToLocal, abi::CopyInstruction::Form::Padded,
                           sizeof(T), toprope::raw(dst), toprope::raw(src), bursts, bytes, 0, 0, left_pad, right_pad},
                          dst_pitch, src_pitch, cache_mode);
}

template <class T, class CacheMode>
TOPROPE_INLINE void asc_copy_ub2gm_align(__gm__ T* dst, const __ubuf__ T* src, uint16_t bursts, uint32_t bytes,
                                         CacheMode cache_mode, uint64_t dst_pitch, uint32_t src_pitch, TOPROPE_SITE) {
    namespace abi = toprope::abi;
    toprope::copy_pitched({"asc_copy_ub2gm_align", site, abi::Route::LocalToGlobal, abi::CopyInstruction::Form::Padded,
                           sizeof(T), toprope::raw(dst), toprope::raw(src), bursts, bytes},
                          src_pitch, dst_pitch, cache_mode);
}

TOPROPE_INLINE void asc_set_gm2ub_pad(uint32_t bits, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::PadValue, bits, site);
}
#endif

template <class T>
TOPROPE_INLINE void asc_set_copy_pad_val(T value, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::PadValue, toprope::to_bits(value), site);
}

TOPROPE_INLINE void asc_set_atomic_none(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::AtomicCombine, 0, site);
}

#define TOPROPE_C_ATOMIC(name, combine, type)                                                                          \
    TOPROPE_INLINE void name(TOPROPE_SITE) {                                                                           \
        using toprope::abi::Register;                                                                                  \
        toprope::abi::write_register(Register::AtomicType, toprope::mode_of(toprope::abi::Type::type), site);          \
        toprope::abi::write_register(Register::AtomicCombine, toprope::mode_of(toprope::abi::Combine::combine), site); \
    }
#define TOPROPE_C_ATOMICS(name, combine)           \
    TOPROPE_C_ATOMIC(name##_int8, combine, I8)     \
    TOPROPE_C_ATOMIC(name##_int16, combine, I16)   \
    TOPROPE_C_ATOMIC(name##_int, combine, I32)     \
    TOPROPE_C_ATOMIC(name##_bfloat, combine, BF16) \
    TOPROPE_C_ATOMIC(name##_float16, combine, F16) \
    TOPROPE_C_ATOMIC(name##_float, combine, F32)
TOPROPE_C_ATOMICS(asc_set_atomic_add, Sum)
TOPROPE_C_ATOMICS(asc_set_atomic_max, Max)
TOPROPE_C_ATOMICS(asc_set_atomic_min, Min)
#undef TOPROPE_C_ATOMICS
#undef TOPROPE_C_ATOMIC

inline constexpr uint64_t ASC_STORE_ATOMIC_DEFAULT_VALUE = 0;

union asc_store_atomic_config {
    uint64_t config = ASC_STORE_ATOMIC_DEFAULT_VALUE;
    __extension__ struct {
        uint64_t atomic_type : 3;
        uint64_t atomic_op : 2;
        uint64_t reserved1 : 59;
    };
};

TOPROPE_INLINE void asc_set_store_atomic_config_v1(uint16_t type, uint16_t op, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::StoreAtomic, (type & 7U) | (op & 3U) << 3U, site);
}

TOPROPE_INLINE void asc_set_store_atomic_config_v2(uint16_t type, uint16_t op, TOPROPE_SITE) {
    asc_set_store_atomic_config_v1(type, op, site);
}

TOPROPE_INLINE void asc_get_store_atomic_config(asc_store_atomic_config& config, TOPROPE_SITE) {
    config.config = toprope::abi::read_register(toprope::abi::Register::StoreAtomic, site);
}
