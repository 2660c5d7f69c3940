// The C API's copies.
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
