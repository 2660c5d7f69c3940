// The CCE intrinsics of vector cores, which kernels older than the basic API call directly.
// Assumed: the reference does not list them, so their parameters are those of the C API's calls and of published code.
#pragma once

#include "toprope/ascendc/transpose.h"
#include "toprope/c_api/forms.h"
#include "toprope/cce/rearranging.h"
#include "toprope/cce/scalar.h"
#include "toprope/language/builtins.h"

enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum cache_line_t : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

TOPROPE_INLINE int64_t get_block_idx() { return ::block_idx; }
TOPROPE_INLINE int64_t get_block_num() { return ::block_num; }
TOPROPE_INLINE int64_t get_subblockid() { return toprope::abi::sub_block; }
TOPROPE_INLINE int64_t get_subblockdim() { return toprope::abi::sub_blocks; }
// Assumed: each block runs on the cores of its own number.
TOPROPE_INLINE int64_t get_coreid() { return ::block_idx * toprope::abi::sub_blocks + toprope::abi::sub_block; }
TOPROPE_INLINE void icache_preload(int64_t units, TOPROPE_SITE) { AscendC::ICachePreLoad(units, site); }
TOPROPE_INLINE int64_t get_sys_cnt(TOPROPE_SITE) { return toprope::abi::system_cycle(site); }
constexpr uint64_t get_imm(uint64_t value) { return value; }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t{1} << (index & 63); }
constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~sbitset1(0, index); }
constexpr int64_t clz(uint64_t bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }
constexpr int64_t bcnt1(uint64_t bits) { return __builtin_popcountll(bits); }
[[noreturn]] TOPROPE_INLINE void trap(TOPROPE_SITE) { toprope::abi::trap(site); }

TOPROPE_INLINE void pipe_barrier(pipe_t pipe, TOPROPE_SITE) {
    toprope::abi::pipe_barrier(toprope::to_pipe(pipe), site);
}
TOPROPE_INLINE void set_flag(pipe_t from, pipe_t to, int32_t id, TOPROPE_SITE) {
    toprope::abi::set_flag(toprope::to_pipe(from), toprope::to_pipe(to), id, site);
}
TOPROPE_INLINE void wait_flag(pipe_t from, pipe_t to, int32_t id, TOPROPE_SITE) {
    toprope::abi::wait_flag(toprope::to_pipe(from), toprope::to_pipe(to), id, site);
}

// `config` holds the mode from bit 4, and the flag's id from bit 8.
TOPROPE_INLINE void ffts_cross_core_sync(pipe_t pipe, uint64_t config, TOPROPE_SITE) {
    const uint64_t mode = config >> 4U & 3U;
    if (mode == 3) toprope::abi::refuse("ffts_cross_core_sync takes mode 0, 1 or 2", site);
    toprope::abi::set_cross_core_flag(static_cast<toprope::abi::CrossCoreMode>(mode), toprope::to_pipe(pipe),
                                      static_cast<uint32_t>(config >> 8U), site);
}
TOPROPE_INLINE void wait_flag_dev(uint32_t id, TOPROPE_SITE) { toprope::abi::wait_cross_core_flag(id, site); }

// Between a cube core and one of its vector cores. Portable code names them on every chip.
TOPROPE_INLINE void set_intra_block(pipe_t pipe, uint32_t id, TOPROPE_SITE) {
    if (!toprope::kChip.has_direct_paths) toprope::abi::refuse("set_intra_block exists only on Ascend950", site);
    toprope::abi::set_cross_core_flag(toprope::abi::CrossCoreMode::CubeAndOneVector, toprope::to_pipe(pipe), id, site);
}

TOPROPE_INLINE void wait_intra_block(pipe_t pipe, uint32_t id, TOPROPE_SITE) {
    if (!toprope::kChip.has_direct_paths) toprope::abi::refuse("wait_intra_block exists only on Ascend950", site);
    toprope::abi::wait_cross_core_flag(id, site, toprope::abi::CrossCoreMode::CubeAndOneVector, toprope::to_pipe(pipe));
}

TOPROPE_INLINE void dcci(const volatile void* address, uint64_t extent, uint64_t target = CACHELINE_OUT, TOPROPE_SITE) {
    if (target == CACHELINE_ALL || target == CACHELINE_OUT)
        toprope::abi::flush_scalar_cache(extent == SINGLE_CACHE_LINE ? toprope::raw(address).data : nullptr, site);
}
// Scalar accesses complete in order here.
TOPROPE_INLINE void dsb(mem_dsb_t) {}

TOPROPE_INLINE int64_t get_ctrl(TOPROPE_SITE) { return static_cast<int64_t>(toprope::abi::read_control(site)); }
TOPROPE_INLINE void set_ctrl(uint64_t bits, TOPROPE_SITE) { toprope::abi::write_control(bits, site); }
TOPROPE_INLINE void set_vector_mask(uint64_t high, uint64_t low, TOPROPE_SITE) {
    toprope::abi::set_mask_bits(high, low, site);
}
TOPROPE_INLINE void set_cmpmask(const __ubuf__ void* src, TOPROPE_SITE) {
    toprope::abi::move_compare_mask(toprope::raw(src), true, site);
}
TOPROPE_INLINE void get_cmpmask(__ubuf__ void* dst, TOPROPE_SITE) {
    toprope::abi::move_compare_mask(toprope::raw(dst), false, site);
}
TOPROPE_INLINE void set_ffts_base_addr(uint64_t address, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::SyncBase, address, site);
}
TOPROPE_INLINE void set_mov_pad_val(uint64_t bits, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::PadValue, bits, site);
}

template <class T>
TOPROPE_INLINE void set_deqscale(T scale, TOPROPE_SITE) {
    static_assert(std::is_same_v<T, half> || std::is_integral_v<T>,
                  "set_deqscale takes a half, or the register's bits");
    toprope::abi::write_register(toprope::abi::Register::DequantScale, toprope::to_bits(scale), site);
}

#define TOPROPE_SETTER(name, which, value)                                                               \
    TOPROPE_INLINE void name(TOPROPE_SITE) {                                                             \
        toprope::abi::write_register(toprope::abi::Register::which, static_cast<uint64_t>(value), site); \
    }
TOPROPE_SETTER(set_mask_norm, CounterMode, 0)
TOPROPE_SETTER(set_mask_count, CounterMode, 1)
#undef TOPROPE_SETTER

// In CTRL, a type switches atomic copies on, and the combination is a field of its own.
#define TOPROPE_ATOMIC_FIELD(name, first_bit, field, value)                                                          \
    TOPROPE_INLINE void set_atomic_##name(TOPROPE_SITE) {                                                            \
        toprope::abi::write_control(                                                                                 \
            (toprope::abi::read_control(site) & ~(uint64_t{field} << (first_bit))) | uint64_t{value} << (first_bit), \
            site);                                                                                                   \
    }
TOPROPE_ATOMIC_FIELD(none, 6, 7, 0)
TOPROPE_ATOMIC_FIELD(f32, 6, 7, 1)
TOPROPE_ATOMIC_FIELD(f16, 6, 7, 2)
TOPROPE_ATOMIC_FIELD(s16, 6, 7, 3)
TOPROPE_ATOMIC_FIELD(s32, 6, 7, 4)
TOPROPE_ATOMIC_FIELD(s8, 6, 7, 5)
TOPROPE_ATOMIC_FIELD(bf16, 6, 7, 6)
TOPROPE_ATOMIC_FIELD(add, 9, 3, 0)
TOPROPE_ATOMIC_FIELD(max, 9, 3, 1)
TOPROPE_ATOMIC_FIELD(min, 9, 3, 2)
#undef TOPROPE_ATOMIC_FIELD

#define TOPROPE_CCE_COPY(name, route)                                                                                 \
    TOPROPE_INLINE void name(TOPROPE_TO_##route void* dst, const TOPROPE_FROM_##route void* src, uint8_t /*sid*/,     \
                             toprope::Stride16 bursts, toprope::Stride16 blocks, toprope::Stride16 src_gap,           \
                             toprope::Stride16 dst_gap, TOPROPE_SITE) {                                               \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Blocks, \
                                              1, toprope::raw(dst), toprope::raw(src), bursts, blocks, src_gap,       \
                                              dst_gap});                                                              \
    }
TOPROPE_CCE_COPY(copy_gm_to_ubuf, GlobalToLocal)
TOPROPE_CCE_COPY(copy_ubuf_to_gm, LocalToGlobal)
TOPROPE_CCE_COPY(copy_ubuf_to_ubuf, LocalToLocal)
#undef TOPROPE_CCE_COPY

#define TOPROPE_CCE_COPY_PADDED(name, route, element_bytes)                                                           \
    TOPROPE_INLINE void name(TOPROPE_TO_##route void* dst, const TOPROPE_FROM_##route void* src, uint8_t /*sid*/,     \
                             toprope::Stride16 bursts, uint32_t bytes, toprope::Stride8 left_pad,                     \
                             toprope::Stride8 right_pad, uint32_t src_gap, uint32_t dst_gap, TOPROPE_SITE) {          \
        using toprope::abi::CopyInstruction;                                                                          \
        toprope::abi::execute(CopyInstruction{#name, site, toprope::abi::Route::route, CopyInstruction::Form::Padded, \
                                              element_bytes, toprope::raw(dst), toprope::raw(src), bursts, bytes,     \
                                              src_gap, dst_gap, left_pad, right_pad});                                \
    }
#define TOPROPE_CCE_COPIES_PADDED(name, route)    \
    TOPROPE_CCE_COPY_PADDED(name##_b8, route, 1)  \
    TOPROPE_CCE_COPY_PADDED(name##_b16, route, 2) \
    TOPROPE_CCE_COPY_PADDED(name##_b32, route, 4)
TOPROPE_CCE_COPIES_PADDED(copy_gm_to_ubuf_align, GlobalToLocal)
TOPROPE_CCE_COPIES_PADDED(copy_ubuf_to_gm_align, LocalToGlobal)
#undef TOPROPE_CCE_COPIES_PADDED
#undef TOPROPE_CCE_COPY_PADDED

#define TOPROPE_ROW(c_name, name, op, accepts) TOPROPE_RAW_UNARY(name, op, {}, 0, accepts)
TOPROPE_UNARY_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW
#define TOPROPE_ROW(c_name, name, op, accepts) TOPROPE_RAW_BINARY(name, op, accepts)
TOPROPE_BINARY_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW
#define TOPROPE_ROW(c_name, name, op, accepts) TOPROPE_RAW_WITH_SCALAR(name, op, {}, value, accepts)
TOPROPE_SCALAR_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW
#define TOPROPE_ROW(c_name, name, op, combine) TOPROPE_RAW_REDUCTION(name, op, combine, Value)
TOPROPE_REDUCTION_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW
#define TOPROPE_ROW(name, comparison) TOPROPE_RAW_COMPARISONS(vcmpv_##name, vcmp_##name, vcmpvs_##name, comparison)
TOPROPE_COMPARISON_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW

#define TOPROPE_CCE_CAST(name, mode, from, to) \
    TOPROPE_RAW_UNARY(name, Cast, toprope::abi::Rounding::mode, 0, TOPROPE_BETWEEN(from, to))
#define TOPROPE_PLAIN(c_name, name, from, to) TOPROPE_CCE_CAST(name, None, from, to)
#define TOPROPE_DIRECTED(c_name, name, from, to) \
    TOPROPE_CCE_CAST(name##r, Even, from, to)    \
    TOPROPE_CCE_CAST(name##a, Away, from, to)    \
    TOPROPE_CCE_CAST(name##f, Floor, from, to)   \
    TOPROPE_CCE_CAST(name##c, Ceil, from, to)    \
    TOPROPE_CCE_CAST(name##z, Trunc, from, to)
TOPROPE_CONVERSION_NAMES(TOPROPE_PLAIN, TOPROPE_DIRECTED)
TOPROPE_CCE_CAST(vconv_f322f16o, Odd, F32, F16)
#undef TOPROPE_DIRECTED
#undef TOPROPE_PLAIN
#undef TOPROPE_CCE_CAST

#define TOPROPE_CCE_RELU_CAST(name, op, from, to)                                                                     \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ U* src1, TOPROPE_BINARY_STRIDES, \
                             bool fills_upper_half, TOPROPE_SITE) {                                                   \
        if (fills_upper_half) toprope::abi::unimplemented(#name " into the upper half of each block", site);          \
        TOPROPE_ISSUE_RAW(name, op, {}, 0, TOPROPE_BETWEEN(from, to), toprope::masked_by_register(repeats),           \
                          toprope::raw_operand(dst, dst_block, dst_repeat), TOPROPE_BINARY_SOURCES);                  \
    }
#define TOPROPE_CCE_RELU_CASTS(suffix, from, to)                    \
    TOPROPE_CCE_RELU_CAST(vaddreluconv_##suffix, AddRelu, from, to) \
    TOPROPE_CCE_RELU_CAST(vsubreluconv_##suffix, SubRelu, from, to)
TOPROPE_CCE_RELU_CASTS(f162s8, F16, I8)
TOPROPE_CCE_RELU_CASTS(f322f16, F32, F16)
TOPROPE_CCE_RELU_CASTS(s162s8, I16, I8)
#undef TOPROPE_CCE_RELU_CASTS
#undef TOPROPE_CCE_RELU_CAST

template <class T, class U>
TOPROPE_INLINE void vshr(__ubuf__ T* dst, const __ubuf__ U* src, toprope::Scalar<U> bits, TOPROPE_UNARY_STRIDES,
                         bool rounds = false, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vshr, ShiftRight, TOPROPE_OPTION(RoundsShift, rounds), toprope::to_bits(bits),
                      TOPROPE_SAME(Integers), TOPROPE_UNARY_OPERANDS);
}

template <class T, class U>
TOPROPE_INLINE void vcadd(__ubuf__ T* dst, const __ubuf__ U* src, TOPROPE_REDUCTION_STRIDES, bool accumulates,
                          TOPROPE_SITE) {
    if (accumulates) toprope::abi::unimplemented("vcadd into the accumulator", site);
    vcadd(dst, src, repeats, dst_repeat, src_block, src_repeat, site);
}

#define TOPROPE_CCE_EXTREMUM(name, combine)                                                               \
    template <class T, class U>                                                                           \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, TOPROPE_REDUCTION_STRIDES,           \
                             Order_t order = VALUE_INDEX, TOPROPE_SITE) {                                 \
        TOPROPE_ISSUE_RAW(name, ReduceRepeats, TOPROPE_REDUCING(combine, order), 0, TOPROPE_SAME(Floats), \
                          TOPROPE_REDUCTION_OPERANDS);                                                    \
    }
TOPROPE_CCE_EXTREMUM(vcmax, Max)
TOPROPE_CCE_EXTREMUM(vcmin, Min)
#undef TOPROPE_CCE_EXTREMUM

template <class T, class U = T>
TOPROPE_INLINE void vector_dup(__ubuf__ T* dst, toprope::Scalar<T> value, toprope::Repeats repeats,
                               toprope::Stride16 dst_block, toprope::Stride16, toprope::Stride16 dst_repeat,
                               toprope::Stride16, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vector_dup, Duplicate, {}, toprope::to_bits(value), TOPROPE_SAME(Words),
                      toprope::masked_by_register(repeats), toprope::raw_operand(dst, dst_block, dst_repeat));
}

template <class T, class U>
TOPROPE_INLINE void vbrcb(__ubuf__ T* dst, const __ubuf__ U* src, toprope::Stride16 dst_block,
                          toprope::Stride16 dst_repeat, toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vbrcb, Brcb, {}, 0, TOPROPE_SAME(Words), toprope::whole(repeats),
                      toprope::raw_operand(dst, dst_block, dst_repeat), toprope::raw_operand(src));
}

template <class T>
TOPROPE_INLINE void vtranspose(__ubuf__ T* dst, const __ubuf__ T* src, TOPROPE_SITE) {
    TOPROPE_REQUIRE(vtranspose, T, HalfAndBits16);
    toprope::transpose_square("vtranspose", site, toprope::raw(dst), toprope::raw(src));
}
