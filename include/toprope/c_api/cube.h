// The C API's cube calls.
#pragma once

#include "toprope/c_api/vector.h"
#include "toprope/cube/cube.h"

union asc_fill_value_config {
    uint64_t config = 0;
    __extension__ struct {
        uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15, reserved3 : 17;
    };
};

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

#define TOPROPE_UNPACK(...) __VA_ARGS__
// A call, and its twin that waits for it. The body sees the parameters, `call` and `site`.
#define TOPROPE_C_CUBE(heading, name, parameters, ...)                                                \
    TOPROPE_UNPACK heading TOPROPE_INLINE void name(TOPROPE_UNPACK parameters, TOPROPE_SITE) {        \
        const char* const call = #name;                                                               \
        __VA_ARGS__;                                                                                  \
    }                                                                                                 \
    TOPROPE_UNPACK heading TOPROPE_INLINE void name##_sync(TOPROPE_UNPACK parameters, TOPROPE_SITE) { \
        const char* const call = #name "_sync";                                                       \
        __VA_ARGS__;                                                                                  \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site);                                    \
    }

namespace toprope {

TOPROPE_INLINE abi::CopyInstruction byte_copy(const char* call, abi::Route route, void* dst, const void* src,
                                              uint32_t bytes, Site site) {
    return {call, site, route, abi::CopyInstruction::Form::Count, 1, raw(dst), raw(src), 1, bytes};
}

TOPROPE_INLINE abi::CopyInstruction burst_copy(const char* call, abi::Route route, void* dst, const void* src,
                                               uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap,
                                               Site site) {
    return {call,   site,    route,  abi::CopyInstruction::Form::Blocks, 1, raw(dst), raw(src), bursts,
            length, src_gap, dst_gap};
}

template <class C, class A, class B>
TOPROPE_INLINE void multiply_pointers(const char* call, C* c, const A* a, const B* b, AscendC::MmadParams params,
                                      bool aligns_k, bool is_sparse, Site site) {
    params.kDirectionAlign = aligns_k;
    abi::MatrixProduct product = matrix_product<C, A, B>(call, raw(c), raw(a), raw(b), params, site);
    product.is_sparse = is_sparse;
    abi::execute(product);
}

// The forms differ in their value's type alone, and fill with its bits.
template <class Value>
TOPROPE_INLINE void fill_pointer(const char* call, void* dst, Value value, const asc_fill_value_config& config,
                                 Site site) {
    static_assert(sizeof(Value) == 2 || (sizeof(Value) == 4 && std::is_integral_v<Value>),
                  "the value to fill with is a half, a bfloat16_t, or 32 bits as a uint32_t");
    abi::execute(abi::ConstantFill{call, site, raw(dst), sizeof(Value), to_bits(value),
                                   static_cast<uint32_t>(config.repeat), static_cast<uint32_t>(config.blk_num),
                                   static_cast<uint32_t>(config.dst_gap)});
}

}  // namespace toprope

// Assumed: lengths and gaps to the two tables count as DataCopy's do. The C API's pages say 32 bytes for every route.
#define TOPROPE_C_CUBE_COPY(name, route)                                                                               \
    TOPROPE_C_CUBE((), name, (void* dst, const void* src, uint32_t bytes),                                             \
                   toprope::abi::execute(toprope::byte_copy(call, toprope::abi::Route::route, dst, src, bytes, site))) \
    TOPROPE_C_CUBE((), name,                                                                                           \
                   (void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap), \
                   toprope::abi::execute(toprope::burst_copy(call, toprope::abi::Route::route, dst, src, bursts,       \
                                                             length, src_gap, dst_gap, site)))
TOPROPE_C_CUBE_COPY(asc_copy_gm2l1, GlobalToLocal)
TOPROPE_C_CUBE_COPY(asc_copy_l12gm, LocalToGlobal)
TOPROPE_C_CUBE_COPY(asc_copy_l12fb, LocalToLocal)
#undef TOPROPE_C_CUBE_COPY

TOPROPE_C_CUBE((), asc_copy_l12bt, (uint64_t dst, const void* src, uint32_t bytes),
               toprope::abi::execute(toprope::byte_copy(
                   call, toprope::abi::Route::LocalToLocal,
                   toprope::abi::local_pointer(toprope::abi::Space::Bias, dst, site), src, bytes, site)))
TOPROPE_C_CUBE((), asc_copy_l12bt,
               (uint64_t dst, const void* src, uint16_t converts, uint16_t bursts, uint16_t length, uint16_t src_gap,
                uint16_t dst_gap),
               toprope::abi::execute(toprope::abi::BiasCopy{
                   toprope::burst_copy(call, toprope::abi::Route::LocalToLocal,
                                       toprope::abi::local_pointer(toprope::abi::Space::Bias, dst, site), src, bursts,
                                       length, src_gap, dst_gap, site),
                   toprope::abi::Type::F32, converts != 0 ? toprope::abi::Type::F16 : toprope::abi::Type::F32}))

// With typed pointers, asc_copy_gm2l1 moves fractals.
#define TOPROPE_C_LOAD(name)                                                                             \
    TOPROPE_C_CUBE(                                                                                      \
        (template <class T, std::enable_if_t<!std::is_void_v<T>, int> = 0>), name,                       \
        (T * dst, const T* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap), \
        toprope::abi::execute(toprope::fractal_load<T>(call, toprope::raw(dst), toprope::raw(src),       \
                                                       {first, repeats, src_stride, 0, dst_gap, false, 0}, site)))
TOPROPE_C_LOAD(asc_copy_gm2l0a)
TOPROPE_C_LOAD(asc_copy_gm2l0b)
TOPROPE_C_LOAD(asc_copy_gm2l1)
TOPROPE_C_LOAD(asc_copy_l12l0a)
TOPROPE_C_LOAD(asc_copy_l12l0b)
#undef TOPROPE_C_LOAD

#define TOPROPE_C_OPERAND_LOADS(name)                                                                                  \
    TOPROPE_C_CUBE(                                                                                                    \
        (template <class T>), name##_trans,                                                                            \
        (T * dst, const T* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap, bool descends, \
         uint16_t fractal_gap),                                                                                        \
        toprope::abi::execute(toprope::abi::FractalLoad{                                                               \
            call, site, toprope::raw(dst), toprope::raw(src), toprope::type_of<T>(),                                   \
            toprope::abi::FractalLoad::Form::Squares, repeats, src_stride, dst_gap, fractal_gap, first, descends}))    \
    TOPROPE_C_CUBE(                                                                                                    \
        (template <class T>), name,                                                                                    \
        (T * dst, const T* src, uint16_t columns, uint16_t rows, uint16_t first_column, uint16_t first_row,            \
         uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,                   \
         uint8_t dilation_h, bool is_wide, bool is_tall, bool transposes, bool uses_right_map, uint16_t channels),     \
        toprope::abi::execute(toprope::abi::WindowLoad{                                                                \
            call, site, toprope::raw(dst), toprope::raw(src), toprope::type_of<T>(), channels, rows, columns,          \
            first_row, first_column, transposes, toprope::window_axis(filter_w, is_wide, stride_w, dilation_w),        \
            toprope::window_axis(filter_h, is_tall, stride_h, dilation_h), uses_right_map}))
TOPROPE_C_OPERAND_LOADS(asc_copy_l12l0a)
TOPROPE_C_OPERAND_LOADS(asc_copy_l12l0b)
#undef TOPROPE_C_OPERAND_LOADS

TOPROPE_C_CUBE((), asc_copy_l12l0b_sparse,
               (int8_t* dst, const int8_t* src, const int8_t* indices, uint16_t first, uint8_t repeats),
               toprope::abi::execute(toprope::abi::FractalLoad{
                   call, site, toprope::raw(dst), toprope::raw(src), toprope::abi::Type::I8,
                   toprope::abi::FractalLoad::Form::Plain, repeats, 1, 0, 0, first, false, toprope::raw(indices)}))

TOPROPE_C_CUBE((template <class T>), asc_copy_gm2l1_nd2nz,
               (T * dst, const T* src, uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t src_matrix_stride,
                uint16_t src_row_stride, uint16_t block_stride, uint16_t row_stride, uint16_t matrix_stride),
               toprope::abi::execute(toprope::nd_to_nz<T>(call, toprope::raw(dst), toprope::raw(src),
                                                          {matrices, rows, columns, src_matrix_stride, src_row_stride,
                                                           block_stride, row_stride, matrix_stride},
                                                          site)))

#define TOPROPE_C_FILL(name)                                                                                      \
    TOPROPE_C_CUBE((template <class Value>), name, (void* dst, Value value, const asc_fill_value_config& config), \
                   toprope::fill_pointer(call, dst, value, config, site))
TOPROPE_C_FILL(asc_fill_l1)
TOPROPE_C_FILL(asc_fill_l0a)
TOPROPE_C_FILL(asc_fill_l0b)
#undef TOPROPE_C_FILL

#define TOPROPE_C_MMAD(name)                                                                                          \
    TOPROPE_C_CUBE(                                                                                                   \
        (template <class C, class A, class B>), name,                                                                 \
        (C * c, const A* a, const B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool aligns_k,         \
         bool from_bias, bool from_zero),                                                                             \
        toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, aligns_k, false, site)) \
    TOPROPE_C_CUBE(                                                                                                   \
        (template <class C, class A, class B>), name,                                                                 \
        (C * c, const A* a, const B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t, uint8_t, uint8_t unit_flag,      \
         bool aligns_k, bool has_weight_offset, bool from_bias, bool from_zero),                                      \
        if (has_weight_offset) toprope::abi::unimplemented(#name " with is_weight_offset", site);                     \
        toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, aligns_k, false, site))
TOPROPE_C_MMAD(asc_mmad)
TOPROPE_C_MMAD(asc_mmad_s4)
#undef TOPROPE_C_MMAD

TOPROPE_C_CUBE((template <class C>), asc_mmad_sparse,
               (C * c, const int8_t* a, const int8_t* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                bool from_bias, bool from_zero),
               toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, false, true, site))

#define TOPROPE_C_RESULT(name)                                                                                        \
    TOPROPE_C_CUBE((template <class T, class U>), name,                                                               \
                   (T * dst, const U* src, uint16_t columns, uint16_t rows, uint32_t dst_stride, uint16_t src_stride, \
                    uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits, bool in_rows),                       \
                   static_assert(!std::is_void_v<T>, #name " to int4b_t is not implemented yet");                     \
                   AscendC::DataCopyCO12DstParams params(columns, rows, dst_stride, src_stride,                       \
                                                         static_cast<QuantMode_t>(mode), relu, splits, in_rows);      \
                   params.unitFlag = unit_flag;                                                                       \
                   toprope::copy_result<T, U>(call, toprope::raw(dst), toprope::raw(src), params, site))
TOPROPE_C_RESULT(asc_copy_l0c2gm)
TOPROPE_C_RESULT(asc_copy_l0c2l1)
#undef TOPROPE_C_RESULT
#undef TOPROPE_C_CUBE
#undef TOPROPE_UNPACK

TOPROPE_INLINE void asc_enable_hf32(TOPROPE_SITE) { AscendC::SetHF32Mode(true, site); }
TOPROPE_INLINE void asc_set_fp32_mode(TOPROPE_SITE) { AscendC::SetHF32Mode(false, site); }
TOPROPE_INLINE void asc_enable_hf32_trans(uint32_t mode, TOPROPE_SITE) { AscendC::SetHF32TransMode(mode != 0, site); }
TOPROPE_INLINE void asc_set_mmad_direction_m() {}
TOPROPE_INLINE void asc_set_mmad_direction_n() {}

TOPROPE_INLINE void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride, TOPROPE_SITE) {
    AscendC::SetFixpipeNz2ndFlag(matrices, src_stride, dst_stride, site);
}
TOPROPE_INLINE void asc_set_l0c_copy_prequant(uint64_t word, TOPROPE_SITE) {
    AscendC::SetFixpipePreQuantFlag(word, site);
}

// Assumed: the table's address counts bytes, as a pointer to it does.
TOPROPE_INLINE void asc_set_l0c2gm_config(uint64_t relu_table, uint64_t scale_table, bool clears_flags, TOPROPE_SITE) {
    using namespace toprope::abi;
    if (relu_table != 0) unimplemented("asc_set_l0c2gm_config with a ReLU table", site);
    write_register(CubeRegister::ScaleTable, local_address(local_pointer(Space::Fixpipe, scale_table, site)), site);
    if (clears_flags) clear_unit_flags(site);
}
TOPROPE_INLINE uint64_t asc_get_l0c2gm_prequant(TOPROPE_SITE) {
    return toprope::abi::read_register(toprope::abi::CubeRegister::ScaleTable, site);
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
TOPROPE_INLINE void asc_set_l13d_size(uint64_t bytes, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::LoadBoundary, bytes, site);
}
