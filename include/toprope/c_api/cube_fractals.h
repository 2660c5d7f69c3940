// The C API's cube calls on the chips before Ascend950, which load fractals one by one.
#pragma once

#include "toprope/c_api/cube_forms.h"

// With typed pointers, asc_copy_gm2l1 moves fractals.
#define TOPROPE_C_LOAD(name, to, from)                                                                           \
    TOPROPE_C_CUBE(                                                                                              \
        (template <class T, std::enable_if_t<!std::is_void_v<T>, int> = 0>), name,                               \
        (to T * dst, const from T* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap), \
        toprope::abi::execute(toprope::fractal_load<T>(call, toprope::raw(dst), toprope::raw(src),               \
                                                       {first, repeats, src_stride, 0, dst_gap, false, 0}, site)))
TOPROPE_C_LOAD(asc_copy_gm2l0a, __ca__, __gm__)
TOPROPE_C_LOAD(asc_copy_gm2l0b, __cb__, __gm__)
TOPROPE_C_LOAD(asc_copy_gm2l1, __cbuf__, __gm__)
TOPROPE_C_LOAD(asc_copy_l12l0a, __ca__, __cbuf__)
TOPROPE_C_LOAD(asc_copy_l12l0b, __cb__, __cbuf__)
#undef TOPROPE_C_LOAD

#define TOPROPE_C_SQUARES(name, to, from)                                                                       \
    TOPROPE_C_CUBE(                                                                                             \
        (template <class T>), name##_trans,                                                                     \
        (to T * dst, const from T* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap, \
         bool descends, uint16_t fractal_gap),                                                                  \
        toprope::abi::execute(toprope::abi::FractalLoad{                                                        \
            call, site, toprope::raw(dst), toprope::raw(src), toprope::type_of<T>(),                            \
            toprope::abi::FractalLoad::Form::Squares, repeats, src_stride, dst_gap, fractal_gap, first, descends}))
TOPROPE_C_SQUARES(asc_copy_l12l0a, __ca__, __cbuf__)
TOPROPE_C_SQUARES(asc_copy_l12l0b, __cb__, __cbuf__)
#undef TOPROPE_C_SQUARES

TOPROPE_C_CUBE((), asc_copy_l12l0b_sparse,
               (__cb__ int8_t* dst, const __cbuf__ int8_t* src, const __cbuf__ int8_t* indices, uint16_t first,
                uint8_t repeats),
               toprope::abi::execute(toprope::abi::FractalLoad{
                   call, site, toprope::raw(dst), toprope::raw(src), toprope::abi::Type::I8,
                   toprope::abi::FractalLoad::Form::Plain, repeats, 1, 0, 0, first, false, toprope::raw(indices)}))

TOPROPE_C_CUBE((template <class T>), asc_copy_gm2l1_nd2nz,
               (__cbuf__ T * dst, const __gm__ T* src, uint16_t matrices, uint16_t rows, uint16_t columns,
                uint16_t src_matrix_stride, uint16_t src_row_stride, uint16_t block_stride, uint16_t row_stride,
                uint16_t matrix_stride),
               toprope::abi::execute(toprope::nd_to_nz<T>(call, toprope::raw(dst), toprope::raw(src),
                                                          {matrices, rows, columns, src_matrix_stride, src_row_stride,
                                                           block_stride, row_stride, matrix_stride},
                                                          site)))

TOPROPE_C_CUBE((template <class C>), asc_mmad_sparse,
               (__cc__ C * c, const __ca__ int8_t* a, const __cb__ int8_t* b, uint16_t m, uint16_t k, uint16_t n,
                uint8_t unit_flag, bool from_bias, bool from_zero),
               toprope::multiply_pointers(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero}, false, true, site))

#define TOPROPE_C_RESULT(name, to, from)                                                                             \
    TOPROPE_C_CUBE((template <class T, class U>), name,                                                              \
                   (to T * dst, const from U* src, uint16_t columns, uint16_t rows, uint32_t dst_stride,             \
                    uint16_t src_stride, uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits, bool in_rows), \
                   static_assert(!std::is_void_v<T>, #name " to int4b_t is not implemented yet");                    \
                   AscendC::DataCopyCO12DstParams params(columns, rows, dst_stride, src_stride,                      \
                                                         static_cast<QuantMode_t>(mode), relu, splits, in_rows);     \
                   params.unitFlag = unit_flag;                                                                      \
                   toprope::copy_result<T, U>(call, toprope::raw(dst), toprope::raw(src), params, site))
TOPROPE_C_RESULT(asc_copy_l0c2gm, __gm__, __cc__)
TOPROPE_C_RESULT(asc_copy_l0c2l1, __cbuf__, __cc__)
#undef TOPROPE_C_RESULT

TOPROPE_INLINE void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride, TOPROPE_SITE) {
    AscendC::SetFixpipeNz2ndFlag(matrices, src_stride, dst_stride, site);
}
TOPROPE_INLINE void asc_set_l13d_size(uint64_t bytes, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::LoadBoundary, bytes, site);
}
