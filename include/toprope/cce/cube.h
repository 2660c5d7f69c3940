// The CCE intrinsics of cube cores.
// Assumed: the reference does not list them, so their parameters are those of the C API's calls and of published code.
#pragma once

#include "toprope/c_api/forms.h"
#include "toprope/cube/cube.h"

#if TOPROPE_DECLARES(TileLoads)
#include "toprope/cce/tiles.h"
#endif

enum pad_t : uint8_t { PAD_NONE };
enum unit_flag_t : uint8_t { UFMode0 = 0, UFMode2 = 2, UFMode3 = 3 };
// Only the rising direction has a name here, since `dec` would clash with std::dec.
enum addr_cal_mode_t : uint8_t { inc };

namespace __cce_scalar {  // NOLINT(bugprone-reserved-identifier): the vendor's compiler's name
using ::addr_cal_mode_t;
}  // namespace __cce_scalar

namespace toprope {

TOPROPE_INLINE abi::CopyInstruction cce_copy(const char* name, abi::Route route, Address dst, Address src,
                                             Stride16 bursts, Stride16 length, Stride16 src_gap, Stride16 dst_gap,
                                             Site site) {
    return {name,   site,    route,  abi::CopyInstruction::Form::Blocks, 1, raw(dst), raw(src), bursts,
            length, src_gap, dst_gap};
}

}  // namespace toprope

#define TOPROPE_BURSTS \
    toprope::Stride16 bursts, toprope::Stride16 length, toprope::Stride16 src_gap, toprope::Stride16 dst_gap
#define TOPROPE_BURST_COPY(name, route, dst) \
    toprope::cce_copy(#name, toprope::abi::Route::route, dst, src, bursts, length, src_gap, dst_gap, site)

TOPROPE_INLINE void copy_gm_to_cbuf(__cbuf__ void* dst, const __gm__ void* src, uint8_t /*sid*/, TOPROPE_BURSTS,
                                    pad_t padding, TOPROPE_SITE) {
    if (padding != PAD_NONE) toprope::abi::unimplemented("copy_gm_to_cbuf with a padding mode", site);
    toprope::abi::execute(TOPROPE_BURST_COPY(copy_gm_to_cbuf, GlobalToLocal, dst));
}

TOPROPE_INLINE void copy_cbuf_to_gm(__gm__ void* dst, const __cbuf__ void* src, uint8_t /*sid*/, TOPROPE_BURSTS,
                                    TOPROPE_SITE) {
    toprope::abi::execute(TOPROPE_BURST_COPY(copy_cbuf_to_gm, LocalToGlobal, dst));
}

TOPROPE_INLINE void copy_cbuf_to_fbuf(__fbuf__ void* dst, const __cbuf__ void* src, TOPROPE_BURSTS, TOPROPE_SITE) {
    toprope::abi::execute(TOPROPE_BURST_COPY(copy_cbuf_to_fbuf, LocalToLocal, dst));
}

TOPROPE_INLINE void copy_cbuf_to_bt(uint64_t dst, const __cbuf__ void* src, uint16_t converts, TOPROPE_BURSTS,
                                    TOPROPE_SITE) {
    using toprope::abi::Type;
    void* const table = toprope::abi::local_pointer(toprope::abi::Space::Bias, dst, site);
    toprope::abi::execute(toprope::abi::BiasCopy{TOPROPE_BURST_COPY(copy_cbuf_to_bt, LocalToLocal, table), Type::F32,
                                                 converts != 0 ? Type::F16 : Type::F32});
}
#undef TOPROPE_BURST_COPY
#undef TOPROPE_BURSTS

#define TOPROPE_CCE_ND_TO_NZ(name, Bits)                                                                              \
    TOPROPE_INLINE void name(__cbuf__ void* dst, const __gm__ void* src, uint8_t /*sid*/, toprope::Stride16 matrices, \
                             toprope::Stride16 rows, toprope::Stride16 columns, toprope::Stride16 src_matrix_stride,  \
                             toprope::Stride16 src_row_stride, toprope::Stride16 block_stride,                        \
                             toprope::Stride16 row_stride, toprope::Stride16 matrix_stride, TOPROPE_SITE) {           \
        toprope::abi::execute(toprope::abi::NdToNz{#name, site, toprope::raw(dst), toprope::raw(src), sizeof(Bits),   \
                                                   rows, columns, src_row_stride, block_stride, row_stride, matrices, \
                                                   src_matrix_stride, matrix_stride});                                \
    }
TOPROPE_CCE_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8, uint8_t)
TOPROPE_CCE_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16, uint16_t)
TOPROPE_CCE_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s, uint32_t)
#undef TOPROPE_CCE_ND_TO_NZ

#define TOPROPE_FRACTALS(to, from) \
    to T *dst, const from T *src, toprope::Stride16 first, toprope::Stride8 repeats, toprope::Stride16 src_stride
#define TOPROPE_LOAD_FRACTALS(name, form, dst_gap, fractal_gap, descends)                                      \
    toprope::abi::execute(toprope::abi::FractalLoad{#name, site, toprope::raw(dst), toprope::raw(src),         \
                                                    toprope::type_of<T>(), form, repeats, src_stride, dst_gap, \
                                                    fractal_gap, first, descends})

#define TOPROPE_CCE_GLOBAL_LOAD(name, to)                                                                  \
    template <class T>                                                                                     \
    TOPROPE_INLINE void name(TOPROPE_FRACTALS(to, __gm__), toprope::Stride16 dst_gap, uint8_t /*sid*/,     \
                             uint8_t direction, TOPROPE_SITE) {                                            \
        TOPROPE_LOAD_FRACTALS(name, toprope::abi::FractalLoad::Form::Plain, dst_gap, 0, direction != inc); \
    }
TOPROPE_CCE_GLOBAL_LOAD(load_gm_to_cbuf, __cbuf__)
TOPROPE_CCE_GLOBAL_LOAD(load_gm_to_ca, __ca__)
TOPROPE_CCE_GLOBAL_LOAD(load_gm_to_cb, __cb__)
#undef TOPROPE_CCE_GLOBAL_LOAD

// The shorter form of the plain load is the earlier chips', which have no gap.
#define TOPROPE_CCE_OPERAND_LOADS(side)                                                                               \
    template <class T>                                                                                                \
    TOPROPE_INLINE void load_cbuf_to_##side(TOPROPE_FRACTALS(__##side##__, __cbuf__), toprope::Stride16 dst_gap,      \
                                            uint8_t /*sid*/, bool transposes, uint8_t direction, TOPROPE_SITE) {      \
        using Form = toprope::abi::FractalLoad::Form;                                                                 \
        TOPROPE_LOAD_FRACTALS(load_cbuf_to_##side, transposes ? Form::Transposed : Form::Plain, dst_gap, 0,           \
                              direction != inc);                                                                      \
    }                                                                                                                 \
    template <class T>                                                                                                \
    TOPROPE_INLINE void load_cbuf_to_##side(TOPROPE_FRACTALS(__##side##__, __cbuf__), uint8_t sid, bool transposes,   \
                                            TOPROPE_SITE) {                                                           \
        load_cbuf_to_##side(dst, src, first, repeats, src_stride, 0, sid, transposes, inc, site);                     \
    }                                                                                                                 \
    template <class T>                                                                                                \
    TOPROPE_INLINE void load_cbuf_to_##side##_transpose(TOPROPE_FRACTALS(__##side##__, __cbuf__),                     \
                                                        toprope::Stride16 dst_gap, uint8_t direction,                 \
                                                        toprope::Stride16 fractal_gap, TOPROPE_SITE) {                \
        TOPROPE_LOAD_FRACTALS(load_cbuf_to_##side##_transpose, toprope::abi::FractalLoad::Form::Squares, dst_gap,     \
                              fractal_gap, direction != inc);                                                         \
    }                                                                                                                 \
    template <class T>                                                                                                \
    TOPROPE_INLINE void img2colv2_cbuf_to_##side(                                                                     \
        __##side##__ T* dst, const __cbuf__ T* src, uint16_t columns, uint16_t rows, uint16_t first_column,           \
        uint16_t first_row, uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h,                   \
        uint8_t dilation_w, uint8_t dilation_h, bool is_wide, bool is_tall, bool transposes, bool uses_right_map,     \
        uint16_t channels, TOPROPE_SITE) {                                                                            \
        toprope::abi::execute(                                                                                        \
            toprope::abi::WindowLoad{"img2colv2_cbuf_to_" #side, site, toprope::raw(dst), toprope::raw(src),          \
                                     toprope::type_of<T>(), channels, rows, columns, first_row, first_column,         \
                                     transposes, toprope::window_axis(filter_w, is_wide, stride_w, dilation_w),       \
                                     toprope::window_axis(filter_h, is_tall, stride_h, dilation_h), uses_right_map}); \
    }
TOPROPE_CCE_OPERAND_LOADS(ca)
TOPROPE_CCE_OPERAND_LOADS(cb)
#undef TOPROPE_CCE_OPERAND_LOADS
#undef TOPROPE_LOAD_FRACTALS
#undef TOPROPE_FRACTALS

// `config` holds the repeats, their length from bit 16, and the gap between them from bit 32.
#define TOPROPE_CCE_FILL(name, to)                                                                                  \
    template <class Value>                                                                                          \
    TOPROPE_INLINE void name(to void* dst, uint64_t config, Value value, TOPROPE_SITE) {                            \
        static_assert(sizeof(Value) == 2 || (sizeof(Value) == 4 && std::is_integral_v<Value>),                      \
                      #name " fills with a half, a bfloat16_t, or 32 bits as a uint32_t");                          \
        const auto field = [config](uint32_t bit) { return static_cast<uint32_t>(config >> bit) & 0x7FFFU; };       \
        toprope::abi::execute(toprope::abi::ConstantFill{#name, site, toprope::raw(dst), sizeof(Value),             \
                                                         toprope::to_bits(value), field(0), field(16), field(32)}); \
    }
TOPROPE_CCE_FILL(create_cbuf_matrix, __cbuf__)
TOPROPE_CCE_FILL(create_cbuf_matrix_bf16, __cbuf__)
TOPROPE_CCE_FILL(create_ca_matrix, __ca__)
TOPROPE_CCE_FILL(create_cb_matrix, __cb__)
#undef TOPROPE_CCE_FILL

template <class C, class A, class B>
TOPROPE_INLINE void mad(__cc__ C* c, const __ca__ A* a, const __cb__ B* b, toprope::Stride16 m, toprope::Stride16 k,
                        toprope::Stride16 n, uint8_t unit_flag, bool aligns_k, bool from_bias, bool from_zero,
                        TOPROPE_SITE) {
    AscendC::MmadParams params(m, n, k, unit_flag, from_bias, from_zero);
    params.kDirectionAlign = aligns_k;
    toprope::abi::execute(
        toprope::matrix_product<C, A, B>("mad", toprope::raw(c), toprope::raw(a), toprope::raw(b), params, site));
}

template <class C, class A, class B>
TOPROPE_INLINE void mad(__cc__ C* c, const __ca__ A* a, const __cb__ B* b, toprope::Stride16 m, toprope::Stride16 k,
                        toprope::Stride16 n, bool from_zero, TOPROPE_SITE) {
    mad(c, a, b, m, k, n, 0, false, false, from_zero, site);
}

namespace toprope {
constexpr uint32_t bit_field(uint64_t word, unsigned first, unsigned count) {
    return static_cast<uint32_t>(word >> first & ((uint64_t{1} << count) - 1));
}
}  // namespace toprope

#define TOPROPE_CCE_RESULT(name, to, from)                                                                           \
    template <class T, class U, class Relu>                                                                          \
    TOPROPE_INLINE void name(to T* dst, const from U* src, uint8_t /*sid*/, toprope::Stride16 columns,               \
                             toprope::Stride16 rows, uint32_t dst_stride, toprope::Stride16 src_stride,              \
                             uint8_t unit_flag, uint64_t mode, Relu relu, bool splits, bool in_rows, TOPROPE_SITE) { \
        AscendC::DataCopyCO12DstParams params(columns, rows, dst_stride, src_stride, static_cast<QuantMode_t>(mode), \
                                              static_cast<uint8_t>(relu), splits, in_rows);                          \
        params.unitFlag = unit_flag;                                                                                 \
        toprope::copy_result<T, U>(#name, toprope::raw(dst), toprope::raw(src), params, site);                       \
    }                                                                                                                \
    template <class T, class U>                                                                                      \
    TOPROPE_INLINE void name(to T* dst, const from U* src, uint64_t shape, uint64_t how, TOPROPE_SITE) {             \
        using toprope::bit_field;                                                                                    \
        if (how >> 44U != 0) toprope::abi::unimplemented(#name " with a bit above 43 in its last word", site);       \
        name(dst, src, 0, bit_field(shape, 4, 12), bit_field(shape, 16, 16), bit_field(shape, 32, 32),               \
             bit_field(how, 0, 16), static_cast<uint8_t>(bit_field(how, 32, 2)), bit_field(how, 34, 5),              \
             static_cast<uint8_t>(bit_field(how, 39, 3)), bit_field(how, 42, 1) != 0, bit_field(how, 43, 1) != 0,    \
             site);                                                                                                  \
    }
TOPROPE_CCE_RESULT(copy_matrix_cc_to_gm, __gm__, __cc__)
TOPROPE_CCE_RESULT(copy_matrix_cc_to_cbuf, __cbuf__, __cc__)
#undef TOPROPE_CCE_RESULT

#define TOPROPE_CCE_REGISTER(name, which)                                            \
    TOPROPE_INLINE void name(uint64_t bits, TOPROPE_SITE) {                          \
        toprope::abi::write_register(toprope::abi::CubeRegister::which, bits, site); \
    }
TOPROPE_CCE_REGISTER(set_nd_para, Matrices)
TOPROPE_CCE_REGISTER(set_quant_pre, Scale)
TOPROPE_CCE_REGISTER(set_fmatrix, LeftMap)
TOPROPE_CCE_REGISTER(set_fmatrix_b, RightMap)
TOPROPE_CCE_REGISTER(set_padding, LoadPadding)
TOPROPE_CCE_REGISTER(set_l3d_rpt, LoadRepeat)
TOPROPE_CCE_REGISTER(set_l1_3d_size, LoadBoundary)
#undef TOPROPE_CCE_REGISTER

// `config` holds the address of the ReLU table, from bit 8 that of the scales, and in bit 63 whether to clear the unit
// flags.
TOPROPE_INLINE void set_fpc(uint64_t config, TOPROPE_SITE) {
    toprope::set_store_tables(config & 0xFFU, config >> 8U & 0xFFU, config >> 63U != 0, site);
}
