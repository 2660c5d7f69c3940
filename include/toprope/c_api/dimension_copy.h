// The C API's loops of copies and its copy of five dimensions, on Ascend950.
#pragma once

#include "toprope/abi/by_registers.h"
#include "toprope/c_api/copy.h"

#define TOPROPE_C_LOOP_FIELDS(name, route, Field, first, second)                                    \
    TOPROPE_INLINE void name(uint64_t first, uint64_t second, TOPROPE_SITE) {                       \
        toprope::abi::CopyLoops loops = toprope::abi::copy_loops(toprope::abi::Route::route, site); \
        loops.first = static_cast<Field>(first);                                                    \
        loops.second = static_cast<Field>(second);                                                  \
        toprope::abi::set_copy_loops(toprope::abi::Route::route, loops, site);                      \
    }
#define TOPROPE_C_LOOPS(name, route)                                                                \
    TOPROPE_C_LOOP_FIELDS(name##_loop_size, route, uint32_t, inner, outer)                          \
    TOPROPE_C_LOOP_FIELDS(name##_loop1_stride, route, uint64_t, inner_src_stride, inner_dst_stride) \
    TOPROPE_C_LOOP_FIELDS(name##_loop2_stride, route, uint64_t, outer_src_stride, outer_dst_stride)
TOPROPE_C_LOOPS(asc_set_gm2ub, GlobalToLocal)
TOPROPE_C_LOOPS(asc_set_ub2gm, LocalToGlobal)
#undef TOPROPE_C_LOOPS
#undef TOPROPE_C_LOOP_FIELDS

inline constexpr uint64_t ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG_VALUE = 0;

union asc_ndim_pad_count_config {
    uint64_t config = ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG_VALUE;
    __extension__ struct {
        uint8_t loop1_lp_count, loop1_rp_count;
        uint8_t loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count;
        uint8_t loop4_lp_count, loop4_rp_count;
    };
};

TOPROPE_INLINE void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& counts, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DimensionPadCounts, counts.config, site);
}

template <class T>
TOPROPE_INLINE void asc_set_ndim_pad_value(T value, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DimensionPadValue, toprope::to_bits(value), site);
}

namespace toprope {

constexpr abi::Register stride_register(uint32_t dimension, bool of_source) {
    return static_cast<abi::Register>(mode_of(abi::Register::DimensionStrides) + 2 * dimension + (of_source ? 1 : 0));
}

}  // namespace toprope

#define TOPROPE_C_STRIDES(name, dimension)                                                          \
    TOPROPE_INLINE void name(uint64_t dst_stride, uint64_t src_stride, TOPROPE_SITE) {              \
        toprope::abi::write_register(toprope::stride_register(dimension, false), dst_stride, site); \
        toprope::abi::write_register(toprope::stride_register(dimension, true), src_stride, site);  \
    }
TOPROPE_C_STRIDES(asc_set_ndim_loop0_stride, 0)
TOPROPE_C_STRIDES(asc_set_ndim_loop1_stride, 1)
TOPROPE_C_STRIDES(asc_set_ndim_loop2_stride, 2)
TOPROPE_C_STRIDES(asc_set_ndim_loop3_stride, 3)
TOPROPE_C_STRIDES(asc_set_ndim_loop4_stride, 4)
#undef TOPROPE_C_STRIDES

template <class T, class CacheMode>
void asc_ndim_copy_gm2ub(__ubuf__ T* dst, const __gm__ T* src, uint32_t size0, uint32_t size1, uint32_t size2,
                         uint32_t size3, uint32_t size4, uint8_t left_pad, uint8_t right_pad, bool pads_with_constant,
                         CacheMode, TOPROPE_SITE) {
    using toprope::abi::read_register;
    using toprope::abi::Register;
    toprope::abi::DimensionCopy copy{"asc_ndim_copy_gm2ub",
                                     site,
                                     toprope::raw(dst),
                                     toprope::raw(src),
                                     sizeof(T),
                                     !pads_with_constant,
                                     read_register(Register::DimensionPadValue, site)};
    const uint32_t sizes[] = {size0, size1, size2, size3, size4};
    const uint64_t pads = read_register(Register::DimensionPadCounts, site);
    for (uint32_t i = 0; i < toprope::abi::kMostCopyDimensions; ++i) {
        copy.dimensions[i] = {sizes[i], read_register(toprope::stride_register(i, true), site),
                              read_register(toprope::stride_register(i, false), site),
                              i == 0 ? left_pad : static_cast<uint8_t>(pads >> (16 * i - 16)),
                              i == 0 ? right_pad : static_cast<uint8_t>(pads >> (16 * i - 8))};
    }
    toprope::abi::execute(copy);
}

// That copy's cache is not modelled: it always reads the newest values.
TOPROPE_INLINE void asc_ndim_copy_dci() {}
