// The C API's copies, and their atomic modes.
#pragma once

#include "toprope/c_api/vector.h"

#define TOPROPE_C_COPY(name, route)                                                                                   \
    TOPROPE_INLINE void name(void* dst, const void* src, uint32_t bytes, TOPROPE_SITE) {                              \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Count,  \
                                              1, toprope::raw(dst), toprope::raw(src), 1, bytes});                    \
    }                                                                                                                 \
    TOPROPE_INLINE void name(void* dst, const void* src, toprope::Stride16 bursts, toprope::Stride16 blocks,          \
                             toprope::Stride16 src_gap, toprope::Stride16 dst_gap, TOPROPE_SITE) {                    \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Blocks, \
                                              1, toprope::raw(dst), toprope::raw(src), bursts, blocks, src_gap,       \
                                              dst_gap});                                                              \
    }                                                                                                                 \
    TOPROPE_INLINE void name##_sync(void* dst, const void* src, uint32_t bytes, TOPROPE_SITE) {                       \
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
    TOPROPE_INLINE void name(T* dst, const T* src, toprope::Stride16 bursts, uint32_t bytes,                           \
                             toprope::Stride8 left_pad, toprope::Stride8 right_pad, uint32_t src_gap,                  \
                             uint32_t dst_gap, TOPROPE_SITE) {                                                         \
        using toprope::abi::CopyInstruction;                                                                           \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Padded,  \
                                              sizeof(T), toprope::raw(dst), toprope::raw(src), bursts, bytes, src_gap, \
                                              dst_gap, left_pad, right_pad});                                          \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(T* dst, const T* src, uint32_t bytes, TOPROPE_SITE) {                                     \
        name(dst, src, 1, bytes, 0, 0, 0, 0, site);                                                                    \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name##_sync(T* dst, const T* src, uint32_t bytes, TOPROPE_SITE) {                              \
        name(dst, src, bytes, site);                                                                                   \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site);                                                     \
    }
TOPROPE_C_COPY_PADDED(asc_copy_gm2ub_align, GlobalToLocal)
TOPROPE_C_COPY_PADDED(asc_copy_ub2gm_align, LocalToGlobal)
#undef TOPROPE_C_COPY_PADDED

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

TOPROPE_INLINE void asc_get_store_atomic_config(asc_store_atomic_config& config, TOPROPE_SITE) {
    config.config = toprope::abi::read_register(toprope::abi::Register::StoreAtomic, site);
}
