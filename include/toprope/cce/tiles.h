// The CCE intrinsics that load tiles on Ascend950.
// Assumed: the reference does not list them, so their parameters are those of the C API's calls and of published code.
#pragma once

#include "toprope/cube/cube.h"

#define TOPROPE_CCE_TILES(name, to)                                                                                    \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(to T* dst, const __cbuf__ T* src, uint16_t first_group, uint16_t first_block,             \
                             uint8_t groups, uint8_t blocks, int16_t src_stride, uint16_t dst_stride, bool transposes, \
                             TOPROPE_SITE) {                                                                           \
        toprope::load_tiles<T>(#name, toprope::raw(dst), toprope::raw(src),                                            \
                               {first_group, first_block, groups, blocks, src_stride, dst_stride, transposes, 0},      \
                               site);                                                                                  \
    }
#define TOPROPE_CCE_OPERAND(side, space)                                                                           \
    TOPROPE_CCE_TILES(load_cbuf_to_##side, __##side##__)                                                           \
    TOPROPE_CCE_TILES(load_cbuf_to_##side##_s4, __##side##__)                                                      \
    TOPROPE_INLINE void load_cbuf_to_##side##_mx(uint64_t dst, const __cbuf__ void* src, uint16_t first_group,     \
                                                 uint16_t first_block, uint8_t groups, uint8_t blocks,             \
                                                 uint16_t src_stride, uint16_t dst_stride, TOPROPE_SITE) {         \
        using namespace toprope::abi;                                                                              \
        toprope::load_scales(                                                                                      \
            "load_cbuf_to_" #side "_mx", toprope::raw(local_pointer(Space::space, dst* kScaleAddressRatio, site)), \
            toprope::raw(src), {first_group, first_block, groups, blocks, src_stride, dst_stride}, site);          \
    }
TOPROPE_CCE_OPERAND(ca, L0A)
TOPROPE_CCE_OPERAND(cb, L0B)
#undef TOPROPE_CCE_OPERAND
#undef TOPROPE_CCE_TILES
