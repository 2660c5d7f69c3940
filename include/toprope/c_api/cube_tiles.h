// The C API's cube calls on Ascend950.
#pragma once

#include "toprope/c_api/cube_forms.h"

// Part of the language. Only the first is implemented.
enum QuantMode_post : uint8_t {
    NoConv,
    QS162B8_POST,
    VQS162B8_POST,
    QF162B8_POST,
    VQF162B8_POST,
    QS162S4_POST,
    VQS162S4_POST,
    QF162S4_POST,
    VQF162S4_POST,
    QS162S16_POST,
    VQS162S16_POST,
    QF162S16_POST,
    VQF162S16_POST
};

namespace toprope {

template <class T>
TOPROPE_INLINE abi::Ref hinted(const T* global, uint8_t cache_mode) {
    constexpr uint8_t kDisabled = 4;
    abi::Ref ref = raw(global);
    if (cache_mode == kDisabled) ref.owner = abi::Ref::global(ref.data).owner | abi::Ref::kBypassesL2;
    return ref;
}

// Assumed: the stride between matrices in L1 counts blocks, as the register's other strides do.
template <class T>
TOPROPE_INLINE void copy_to_fractals(const char* call, const abi::Ref& dst, const abi::Ref& src, uint64_t line_bytes,
                                     uint16_t rows, uint32_t columns, uint64_t matrix_bytes, bool packs_rows,
                                     bool is_column_major, Site site) {
    if ((line_bytes | matrix_bytes) % sizeof(T) != 0) abi::unimplemented("a stride that splits an element", site);
    const uint64_t strides = abi::read_register(abi::CubeRegister::NzStrides, site);
    const auto field = [&](unsigned index) { return static_cast<uint16_t>(strides >> (16 * index)); };
    abi::execute(abi::NdToNz{call, site, dst, src, sizeof(T), rows, columns, line_bytes / sizeof(T), field(2), field(1),
                             field(0), matrix_bytes / sizeof(T),
                             static_cast<uint32_t>(field(3) * abi::kBlockBytes / sizeof(T)), is_column_major,
                             packs_rows});
}

// What follows the strides in each of the three copies from L0C.
struct ResultOptions {
    uint8_t unit_flag;
    uint64_t mode;
    uint8_t relu;
    bool splits;
    bool in_rows;
    bool in_columns;
    bool has_later_stage;
};

// Assumed: a relu_pre of 2 chooses the leaky ReLU, whose slope has a call of its own.
template <class T, class U>
TOPROPE_INLINE void store_pointers(const char* call, const abi::Ref& dst, const __cc__ U* src, uint16_t columns,
                                   uint16_t rows, uint32_t dst_stride, uint16_t src_stride,
                                   const ResultOptions& options, abi::ResultStore::Receiver receiver, Site site) {
    using AscendC::CO2Layout;
    static_assert(!std::is_void_v<T>, "a copy from L0C to 4-bit integers is not implemented yet");
    if (options.has_later_stage || options.relu > 2)
        abi::unimplemented("a copy from L0C with a clip, a ReLU table, a post-processing stage, padding or a broadcast",
                           site);
    const CO2Layout format = options.in_rows      ? CO2Layout::ROW_MAJOR
                             : options.in_columns ? CO2Layout::COLUMN_MAJOR
                                                  : CO2Layout::NZ;
    abi::ResultStore store{call,
                           site,
                           dst,
                           raw(src),
                           type_of<T>(),
                           type_of<U>(),
                           rows,
                           columns,
                           src_stride,
                           dst_stride,
                           result_layout(format, options.splits)};
    set_quant_mode(store, options.mode);
    read_store_registers(store);
    store.unit_flag = static_cast<abi::UnitFlag>(options.unit_flag);
    store.relu = options.relu == 1;
    store.leaks = options.relu == 2;
    store.stride_unit_bytes = sizeof(T);
    store.src_row_stride = static_cast<uint32_t>(abi::read_register(abi::CubeRegister::ColumnStep, site));
    store.receiver = receiver;
    abi::execute(store);
}

}  // namespace toprope

// Assumed: the strides count blocks, from start to start.
TOPROPE_C_CUBE((), asc_copy_gm2l1,
               (__cbuf__ void* dst, const __gm__ void* src, uint32_t bursts, uint32_t length, uint8_t padding,
                uint64_t src_stride, uint32_t dst_stride),
               using namespace toprope::abi;
               if (padding != 0) unimplemented("asc_copy_gm2l1 with a pad_func_mode", site);
               execute(PieceCopy{call, site, toprope::raw(dst), toprope::raw(src), bursts, length* kBlockBytes,
                                 src_stride* kBlockBytes, uint64_t{dst_stride} * kBlockBytes}))

// The reference gives no way to set the source's stride, which only a second column of fractals needs.
TOPROPE_C_CUBE((template <class T>), asc_copy_gm2l1,
               (__cbuf__ T * dst, const __gm__ T* src, uint32_t first_group, uint32_t first_block, uint16_t dst_stride,
                uint16_t groups, uint16_t blocks, uint8_t compression, uint8_t cache_mode),
               if (compression != 0 || first_block + blocks > 1) toprope::abi::unimplemented(
                   "asc_copy_gm2l1 with a decomp_mode, or past the first column of fractals,", site);
               toprope::load_tiles<T>(call, toprope::raw(dst), toprope::hinted(src, cache_mode),
                                      {first_group, 0, groups, blocks, 0, dst_stride, false, 0}, site))

// Assumed: the length and the strides count bytes. The page says blocks, and then asks for whole elements.
TOPROPE_C_CUBE((template <class T>), asc_copy_gm2l1_align,
               (__cbuf__ T * dst, const __gm__ T* src, uint32_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                bool has_pad_value, uint8_t cache_mode, uint64_t src_stride, uint32_t dst_stride),
               using namespace toprope::abi;
               execute(PieceCopy{call, site, toprope::raw(dst), toprope::hinted(src, cache_mode), bursts, bytes,
                                 src_stride, dst_stride, left* uint32_t{sizeof(T)}, right* uint32_t{sizeof(T)},
                                 sizeof(T), has_pad_value, read_register(CubeRegister::CopyPadding, site),
                                 l1_copy_loops(site)}))

#define TOPROPE_C_TO_FRACTALS(name, is_column_major)                                                                   \
    TOPROPE_C_CUBE((template <class T>), name,                                                                         \
                   (__cbuf__ T * dst, const __gm__ T* src, uint64_t line_bytes, uint8_t cache_mode, uint16_t rows,     \
                    uint32_t columns, uint64_t matrix_bytes, bool packs_rows),                                         \
                   toprope::copy_to_fractals<T>(call, toprope::raw(dst), toprope::hinted(src, cache_mode), line_bytes, \
                                                rows, columns, matrix_bytes, packs_rows, is_column_major, site))
TOPROPE_C_TO_FRACTALS(asc_copy_gm2l1_nd2nz, false)
TOPROPE_C_TO_FRACTALS(asc_copy_gm2l1_dn2nz, true)
#undef TOPROPE_C_TO_FRACTALS

#define TOPROPE_C_TILES(name, to, transposes)                                                                      \
    TOPROPE_C_CUBE((template <class T>), name,                                                                     \
                   (to T * dst, const __cbuf__ T* src, uint16_t first_group, uint16_t first_block, uint8_t groups, \
                    uint8_t blocks, int16_t src_stride, uint16_t dst_stride),                                      \
                   toprope::load_tiles<T>(                                                                         \
                       call, toprope::raw(dst), toprope::raw(src),                                                 \
                       {first_group, first_block, groups, blocks, src_stride, dst_stride, transposes, 0}, site))
#define TOPROPE_C_OPERAND(name, to, space)                                                                    \
    TOPROPE_C_TILES(name, to, false)                                                                          \
    TOPROPE_C_TILES(name##_transpose, to, true)                                                               \
    TOPROPE_C_CUBE((), name##_mx,                                                                             \
                   (uint64_t dst, const __cbuf__ fp8_e8m0_t* src, uint16_t first_group, uint16_t first_block, \
                    uint8_t groups, uint8_t blocks, uint16_t src_stride, uint16_t dst_stride),                \
                   using namespace toprope::abi;                                                              \
                   toprope::load_scales(                                                                      \
                       call, toprope::raw(local_pointer(Space::space, dst * kScaleAddressRatio, site)),       \
                       toprope::raw(src), {first_group, first_block, groups, blocks, src_stride, dst_stride}, site))
TOPROPE_C_OPERAND(asc_copy_l12l0a, __ca__, L0A)
TOPROPE_C_OPERAND(asc_copy_l12l0b, __cb__, L0B)
#undef TOPROPE_C_OPERAND
#undef TOPROPE_C_TILES

TOPROPE_C_CUBE((template <class T>), asc_copy_l12l0b_trans,
               (__cb__ T * dst, const __cbuf__ T* src, uint16_t first, uint8_t repeats, uint16_t src_stride,
                uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap),
               toprope::load_loose_squares<T>(call, toprope::raw(dst), toprope::raw(src),
                                              {first, repeats, src_stride, dst_gap, dst_fractal_gap, src_fractal_gap},
                                              site))

TOPROPE_C_CUBE((), asc_copy_l12ub,
               (__ubuf__ void* dst, const __cbuf__ void* src, bool is_second, uint16_t bursts, uint16_t length,
                uint16_t src_gap, uint16_t dst_gap),
               toprope::abi::execute(toprope::abi::CopyToVectorCore{
                   toprope::burst_copy(call, toprope::abi::Route::LocalToLocal, dst, src, bursts, length, src_gap,
                                       dst_gap, site),
                   is_second}))

TOPROPE_C_CUBE((template <class C, class A, class B>), asc_mmad_mx,
               (__cc__ C * c, const __ca__ A* a, const __cb__ B* b, uint16_t m, uint16_t k, uint16_t n,
                uint8_t unit_flag, bool takes_no_vector, bool from_bias, bool from_zero),
               toprope::multiply_pointers<true>(call, c, a, b, {m, n, k, unit_flag, from_bias, from_zero},
                                                takes_no_vector, false, site))

#define TOPROPE_C_RESULT(name, to, own, last, target, receiver, broadcasts, in_columns)                            \
    TOPROPE_C_CUBE((template <class T, class U>), name,                                                            \
                   (to T * dst, const __cc__ U* src, uint16_t columns, uint16_t rows, uint32_t dst_stride,         \
                    uint16_t src_stride, TOPROPE_UNPACK own uint8_t clips, uint8_t unit_flag, uint64_t mode,       \
                    uint8_t relu, bool splits, bool in_rows, uint64_t later_mode, uint8_t later_relu,              \
                    bool later_clips, uint8_t combines, bool widens, bool pads TOPROPE_UNPACK last),               \
                   toprope::store_pointers<T>(call, target, src, columns, rows, dst_stride, src_stride,            \
                                              {unit_flag, mode, relu, splits, in_rows, in_columns,                 \
                                               (later_mode | clips | later_relu | combines) != 0 || later_clips || \
                                                   widens || pads || (broadcasts)},                                \
                                              receiver, site))
#define TOPROPE_C_LAST (, bool broadcasts, bool in_columns)
TOPROPE_C_RESULT(asc_copy_l0c2gm, __gm__, (uint8_t cache_mode, ), TOPROPE_C_LAST, toprope::hinted(dst, cache_mode), {},
                 broadcasts, in_columns)
TOPROPE_C_RESULT(asc_copy_l0c2l1, __cbuf__, (uint8_t, ), TOPROPE_C_LAST, toprope::raw(dst), {}, broadcasts, in_columns)
TOPROPE_C_RESULT(asc_copy_l0c2l1, __cbuf__, (), (), toprope::raw(dst), {}, false, false)
TOPROPE_C_RESULT(asc_copy_l0c2ub, __ubuf__, (uint8_t dual, bool is_second, ), TOPROPE_C_LAST, toprope::raw(dst),
                 toprope::receiver_of(dual, is_second), broadcasts, in_columns)
#undef TOPROPE_C_LAST
#undef TOPROPE_C_RESULT

#define TOPROPE_C_SETTER(name, parameters, which, value)                              \
    TOPROPE_INLINE void name(TOPROPE_UNPACK parameters TOPROPE_SITE) {                \
        toprope::abi::write_register(toprope::abi::CubeRegister::which, value, site); \
    }
TOPROPE_C_SETTER(asc_enable_fp8, (), HiFloat8, 0)
TOPROPE_C_SETTER(asc_enable_hif8, (), HiFloat8, 1)
TOPROPE_C_SETTER(asc_set_gm2l1_nz_para, (uint64_t config, ), NzStrides, config)
TOPROPE_C_SETTER(asc_set_gm2l1_pad, (uint32_t value, ), CopyPadding, value)
TOPROPE_C_SETTER(asc_set_l0c2gm_channel_para, (uint64_t config, ), ColumnStep, config >> 48U)
TOPROPE_C_SETTER(asc_set_l0c2gm_lrelu_alpha, (float slope, ), Slope, toprope::to_bits(slope))
TOPROPE_C_SETTER(asc_set_l0c2gm_relu_alpha, (uint64_t config, ), Slope, static_cast<uint32_t>(config))
#undef TOPROPE_C_SETTER

// Assumed: the source's stride counts rows of L0C, as in SetFixpipeNz2ndFlag.
TOPROPE_INLINE void asc_set_l0c2gm_nz2nd(uint64_t matrices, uint64_t src_stride, uint64_t dst_stride, TOPROPE_SITE) {
    AscendC::SetFixpipeNz2ndFlag({matrices, site}, {src_stride, site}, {dst_stride, site}, site);
}

TOPROPE_INLINE void asc_set_l12l0_padding_val(uint64_t config, TOPROPE_SITE) {
    if (config >> 32U != 0) toprope::abi::unimplemented("asc_set_l12l0_padding_val with padding by channel", site);
    toprope::abi::write_register(toprope::abi::CubeRegister::LoadPadding, config, site);
}

TOPROPE_INLINE void asc_set_gm2l1_loop_size(toprope::Narrow<uint32_t> inner, toprope::Narrow<uint32_t> outer,
                                            TOPROPE_SITE) {
    toprope::abi::CopyLoops& loops = toprope::abi::l1_copy_loops(site);
    loops.inner = inner;
    loops.outer = outer;
}
TOPROPE_INLINE void asc_set_gm2l1_loop1_stride(uint64_t src_stride, uint64_t dst_stride, TOPROPE_SITE) {
    toprope::abi::CopyLoops& loops = toprope::abi::l1_copy_loops(site);
    loops.inner_src_stride = src_stride;
    loops.inner_dst_stride = dst_stride;
}
TOPROPE_INLINE void asc_set_gm2l1_loop2_stride(uint64_t src_stride, uint64_t dst_stride, TOPROPE_SITE) {
    toprope::abi::CopyLoops& loops = toprope::abi::l1_copy_loops(site);
    loops.outer_src_stride = src_stride;
    loops.outer_dst_stride = dst_stride;
}

TOPROPE_INLINE void asc_sync_intra_arrive(pipe_t pipe, uint64_t id, TOPROPE_SITE) {
    toprope::abi::set_cross_core_flag(toprope::abi::CrossCoreMode::CubeAndOneVector, toprope::to_pipe(pipe),
                                      static_cast<uint32_t>(id), site);
}
TOPROPE_INLINE void asc_sync_intra_wait(pipe_t pipe, uint64_t id, TOPROPE_SITE) {
    toprope::abi::wait_cross_core_flag(static_cast<uint32_t>(id), site, toprope::abi::CrossCoreMode::CubeAndOneVector,
                                       toprope::to_pipe(pipe));
}
