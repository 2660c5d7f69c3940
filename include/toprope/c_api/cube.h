// The C API's cube calls that all chips share.
#pragma once

#include "toprope/ascendc/system.h"
#include "toprope/c_api/cube_forms.h"
#include "toprope/c_api/vector.h"

#if TOPROPE_DECLARES(TileLoads)
#include "toprope/c_api/cube_tiles.h"
#else
#include "toprope/c_api/cube_fractals.h"
#endif

#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV

union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    __extension__ struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};

union asc_load3d_v2_config {
    uint64_t config = toprope::abi::load_repeat(0, 1, 0);
    __extension__ struct {
        uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1, reserved2 : 39;
    };
};

// Assumed: lengths and gaps to the two tables count as DataCopy's do. The C API's pages say 32 bytes for every route.
#define TOPROPE_C_CUBE_COPY(name, to, from, route)                                                                     \
    TOPROPE_C_CUBE((), name, (to void* dst, const from void* src, uint32_t bytes),                                     \
                   toprope::abi::execute(toprope::byte_copy(call, toprope::abi::Route::route, dst, src, bytes, site))) \
    TOPROPE_C_CUBE(                                                                                                    \
        (), name,                                                                                                      \
        (to void* dst, const from void* src, uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap),    \
        toprope::abi::execute(                                                                                         \
            toprope::burst_copy(call, toprope::abi::Route::route, dst, src, bursts, length, src_gap, dst_gap, site)))
TOPROPE_C_CUBE_COPY(asc_copy_gm2l1, __cbuf__, __gm__, GlobalToLocal)
TOPROPE_C_CUBE_COPY(asc_copy_l12gm, __gm__, __cbuf__, LocalToGlobal)
TOPROPE_C_CUBE_COPY(asc_copy_l12fb, __fbuf__, __cbuf__, LocalToLocal)
#if TOPROPE_DECLARES(TileLoads)
TOPROPE_C_CUBE_COPY(asc_copy_ub2l1, __cbuf__, __ubuf__, LocalToLocal)
#endif
#undef TOPROPE_C_CUBE_COPY

TOPROPE_C_CUBE((), asc_copy_l12bt, (uint64_t dst, const __cbuf__ void* src, uint32_t bytes),
               toprope::abi::execute(toprope::byte_copy(
                   call, toprope::abi::Route::LocalToLocal,
                   toprope::abi::local_pointer(toprope::abi::Space::Bias, dst, site), src, bytes, site)))
TOPROPE_C_CUBE((), asc_copy_l12bt,
               (uint64_t dst, const __cbuf__ void* src, uint16_t converts, uint16_t bursts, uint16_t length,
                uint16_t src_gap, uint16_t dst_gap),
               toprope::abi::execute(toprope::abi::BiasCopy{
                   toprope::burst_copy(call, toprope::abi::Route::LocalToLocal,
                                       toprope::abi::local_pointer(toprope::abi::Space::Bias, dst, site), src, bursts,
                                       length, src_gap, dst_gap, site),
                   toprope::abi::Type::F32, converts != 0 ? toprope::abi::Type::F16 : toprope::abi::Type::F32,
                   toprope::kBiasUnitBytes}))

TOPROPE_C_CUBE((template <class T, class U>), asc_copy_l12l0c,
               (__cc__ T * dst, const __cbuf__ U* src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                uint16_t dst_gap),
               static_assert(std::is_same_v<T, U>, "asc_copy_l12l0c between two types is not implemented yet");
               using namespace toprope::abi; execute(PieceCopy{
                   call, site, toprope::raw(dst), toprope::raw(src), bursts, length* kBlockBytes,
                   (uint64_t{length} + src_gap) * kBlockBytes, (uint64_t{length} + dst_gap) * kBlockBytes}))

#define TOPROPE_C_WINDOWS(name, to, from)                                                                           \
    TOPROPE_C_CUBE(                                                                                                 \
        (template <class T>), name,                                                                                 \
        (to T * dst, const from T* src, uint16_t columns, uint16_t rows, uint16_t first_column, uint16_t first_row, \
         uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,                \
         uint8_t dilation_h, bool is_wide, bool is_tall, bool transposes, bool uses_right_map, uint16_t channels),  \
        toprope::load_windows({call, site, toprope::raw(dst), toprope::raw(src), toprope::type_of<T>(), channels,   \
                               rows, columns, first_row, first_column, transposes,                                  \
                               toprope::window_axis(filter_w, is_wide, stride_w, dilation_w),                       \
                               toprope::window_axis(filter_h, is_tall, stride_h, dilation_h), uses_right_map}))
TOPROPE_C_WINDOWS(asc_copy_l12l0a, __ca__, __cbuf__)
TOPROPE_C_WINDOWS(asc_copy_l12l0b, __cb__, __cbuf__)
#undef TOPROPE_C_WINDOWS

#define TOPROPE_C_FILL(name, to)                                                                                     \
    TOPROPE_C_CUBE((template <class Value>), name, (to void* dst, Value value, const asc_fill_value_config& config), \
                   toprope::fill_pointer(call, dst, value, config, site))
TOPROPE_C_FILL(asc_fill_l1, __cbuf__)
TOPROPE_C_FILL(asc_fill_l0a, __ca__)
TOPROPE_C_FILL(asc_fill_l0b, __cb__)
#undef TOPROPE_C_FILL

#define TOPROPE_C_MMAD(name)                                                                                        \
    TOPROPE_C_CUBE(                                                                                                 \
        (template <class C, class A, class B>), name,                                                               \
        (__cc__ C * c, const __ca__ A* a, const __cb__ B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, \
         bool option, bool from_bias, bool from_zero),                                                              \
        toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, option, false, site)) \
    TOPROPE_C_CUBE(                                                                                                 \
        (template <class C, class A, class B>), name,                                                               \
        (__cc__ C * c, const __ca__ A* a, const __cb__ B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t, uint8_t,  \
         uint8_t unit_flag, bool option, bool has_weight_offset, bool from_bias, bool from_zero),                   \
        if (has_weight_offset) toprope::abi::unimplemented(#name " with is_weight_offset", site);                   \
        toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, option, false, site))
TOPROPE_C_MMAD(asc_mmad)
#if !TOPROPE_DECLARES(TileLoads)
TOPROPE_C_MMAD(asc_mmad_s4)
#endif
#undef TOPROPE_C_MMAD

TOPROPE_INLINE void asc_enable_hf32(TOPROPE_SITE) { AscendC::SetHF32Mode(true, site); }
TOPROPE_INLINE void asc_set_fp32_mode(TOPROPE_SITE) { AscendC::SetHF32Mode(false, site); }
TOPROPE_INLINE void asc_enable_hf32_trans(uint32_t mode, TOPROPE_SITE) { AscendC::SetHF32TransMode(mode != 0, site); }
TOPROPE_INLINE void asc_set_mmad_direction_m() {}
TOPROPE_INLINE void asc_set_mmad_direction_n() {}

TOPROPE_INLINE void asc_set_l0c_copy_prequant(uint64_t word, TOPROPE_SITE) {
    AscendC::SetFixpipePreQuantFlag(word, site);
}

TOPROPE_INLINE void asc_set_l0c2gm_config(uint64_t relu_table, uint64_t scale_table, bool clears_flags, TOPROPE_SITE) {
    toprope::set_store_tables(relu_table, scale_table, clears_flags, site);
}

TOPROPE_INLINE uint64_t asc_get_l0c2gm_prequant(TOPROPE_SITE) {
    return toprope::abi::read_register(toprope::abi::CubeRegister::ScaleTable, site) / 128;
}
TOPROPE_INLINE uint64_t asc_get_l0c2gm_relu(TOPROPE_SITE) {
    return toprope::abi::read_register(toprope::abi::CubeRegister::ReluTable, site);
}
TOPROPE_INLINE uint64_t asc_get_l0c2gm_unitflag(TOPROPE_SITE) {
    return toprope::abi::read_register(toprope::abi::CubeRegister::ClearedUnitFlags, site);
}

#define TOPROPE_C_FEATURE_MAP(name, which)                                                                        \
    TOPROPE_INLINE void name(const asc_l13d_fmatrix_config& map, TOPROPE_SITE) {                                  \
        toprope::abi::write_register(                                                                             \
            toprope::abi::CubeRegister::which,                                                                    \
            toprope::abi::feature_map(map.l1_height, map.l1_width, map.padding_left_size, map.padding_right_size, \
                                      map.padding_top_size, map.padding_bottom_size),                             \
            site);                                                                                                \
    }
TOPROPE_C_FEATURE_MAP(asc_set_l13d_fmatrix, LeftMap)
TOPROPE_C_FEATURE_MAP(asc_set_l13d_fmatrix_b, RightMap)
#undef TOPROPE_C_FEATURE_MAP

template <class T>
TOPROPE_INLINE void asc_set_l13d_padding(T value, TOPROPE_SITE) {
    AscendC::SetLoadDataPaddingValue(value, site);
}
TOPROPE_INLINE void asc_set_l13d_rpt(const asc_load3d_v2_config& repeat, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::LoadRepeat, repeat.config, site);
}
