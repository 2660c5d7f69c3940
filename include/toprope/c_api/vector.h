// The C API's vector calls, over the same records as the C++ ones.
#pragma once

#include "toprope/c_api/forms.h"
#include "toprope/c_api/rearranging_forms.h"

using AscendC::int4b_t;

inline constexpr uint32_t ASC_VDEQ_SIZE = toprope::abi::kDequantLanes;
inline constexpr uint32_t ASC_C_API_MRGSORT_ELEMENT_LEN = toprope::abi::kMergeWays;

// Each call has a `_sync` twin, which waits for all pipes afterwards.
#define TOPROPE_C_SYNC(name, parameters, ...)                      \
    TOPROPE_INLINE void name##_sync parameters {                   \
        name(__VA_ARGS__, site);                                   \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site); \
    }

// The form that takes a count, and its twin. A reduction's results follow one another.
#define TOPROPE_C_COUNTED(name, op, mode, scalar, accepts)                                                         \
    template <class T, class U>                                                                                    \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, uint32_t count, TOPROPE_SITE) {               \
        TOPROPE_ISSUE_RAW(name, op, mode, scalar, accepts, toprope::first(count), toprope::raw_operand(dst, 1, 1), \
                          toprope::raw_operand(src));                                                              \
    }                                                                                                              \
    template <class T, class U>                                                                                    \
    TOPROPE_C_SYNC(name, (__ubuf__ T * dst, const __ubuf__ U* src, uint32_t count, TOPROPE_SITE), dst, src, count)

#define TOPROPE_C_UNARY(name, op, mode, scalar, accepts) \
    TOPROPE_RAW_UNARY(name, op, mode, scalar, accepts)   \
    TOPROPE_C_COUNTED(name, op, mode, scalar, accepts)
#define TOPROPE_ROW(name, cce, op, accepts) TOPROPE_C_UNARY(name, op, {}, 0, accepts)
TOPROPE_UNARY_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW

#define TOPROPE_C_CAST(name, mode, from, to) \
    TOPROPE_C_UNARY(name, Cast, toprope::abi::Rounding::mode, 0, TOPROPE_BETWEEN(from, to))
#define TOPROPE_PLAIN(name, cce, from, to) TOPROPE_C_CAST(name, None, from, to)
#define TOPROPE_DIRECTED(name, cce, from, to)  \
    TOPROPE_C_CAST(name##_rn, Even, from, to)  \
    TOPROPE_C_CAST(name##_rna, Away, from, to) \
    TOPROPE_C_CAST(name##_rd, Floor, from, to) \
    TOPROPE_C_CAST(name##_ru, Ceil, from, to)  \
    TOPROPE_C_CAST(name##_rz, Trunc, from, to)
TOPROPE_CONVERSION_NAMES(TOPROPE_PLAIN, TOPROPE_DIRECTED)
TOPROPE_C_CAST(asc_float2half_ro, Odd, F32, F16)
#undef TOPROPE_DIRECTED
#undef TOPROPE_PLAIN
#undef TOPROPE_C_CAST

#define TOPROPE_C_DEQUANTIZE(name, upper_half, has_table)                              \
    TOPROPE_C_UNARY(name, Dequantize, toprope::dequantizing(upper_half, has_table), 0, \
                    (TOPROPE_BETWEEN(I16, I8) || TOPROPE_BETWEEN(I16, U8)))
TOPROPE_C_DEQUANTIZE(asc_deq_int162b8_l, false, false)
TOPROPE_C_DEQUANTIZE(asc_deq_int162b8_h, true, false)
TOPROPE_C_DEQUANTIZE(asc_vdeq_int162b8_l, false, true)
TOPROPE_C_DEQUANTIZE(asc_vdeq_int162b8_h, true, true)
#undef TOPROPE_C_DEQUANTIZE
#undef TOPROPE_C_UNARY

#define TOPROPE_C_REDUCTION(name, op, combine, layout) \
    TOPROPE_RAW_REDUCTION(name, op, combine, layout)   \
    TOPROPE_C_COUNTED(name, op, TOPROPE_REDUCING(combine, toprope::abi::ReduceLayout::layout), 0, TOPROPE_SAME(Floats))
#define TOPROPE_ROW(name, cce, op, combine) TOPROPE_C_REDUCTION(name, op, combine, Value)
TOPROPE_REDUCTION_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW

#define TOPROPE_C_EXTREMUM(name, combine)                                                                       \
    TOPROPE_C_REDUCTION(asc_repeat_reduce_##name##_value_index, ReduceRepeats, combine, ValueIndex)             \
    TOPROPE_C_REDUCTION(asc_repeat_reduce_##name##_index_value, ReduceRepeats, combine, IndexValue)             \
    TOPROPE_C_REDUCTION(asc_repeat_reduce_##name##_only_value, ReduceRepeats, combine, Value)                   \
    TOPROPE_C_REDUCTION(asc_repeat_reduce_##name##_only_index, ReduceRepeats, combine, Index)                   \
    template <class T>                                                                                          \
    TOPROPE_INLINE void asc_get_reduce_##name##_cnt(T& value, uint32_t& index, TOPROPE_SITE) {                  \
        TOPROPE_REQUIRE(A reduction, T, Floats);                                                                \
        value = toprope::from_bits<T>(toprope::abi::read_register(toprope::abi::Register::ReducedValue, site)); \
        index = static_cast<uint32_t>(toprope::abi::read_register(toprope::abi::Register::ReducedIndex, site)); \
    }
TOPROPE_C_EXTREMUM(max, Max)
TOPROPE_C_EXTREMUM(min, Min)
#undef TOPROPE_C_EXTREMUM
#undef TOPROPE_C_REDUCTION
#undef TOPROPE_C_COUNTED

#define TOPROPE_C_BINARY_SYNC(name)                                                                                  \
    template <class T, class U, class V>                                                                             \
    TOPROPE_C_SYNC(name,                                                                                             \
                   (__ubuf__ T * dst, const __ubuf__ U* src0, const __ubuf__ V* src1, uint32_t count, TOPROPE_SITE), \
                   dst, src0, src1, count)

#define TOPROPE_ROW(name, cce, op, accepts)                                                                   \
    TOPROPE_RAW_BINARY(name, op, accepts)                                                                     \
    template <class T, class U>                                                                               \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ U* src1, uint32_t count, \
                             TOPROPE_SITE) {                                                                  \
        TOPROPE_ISSUE_RAW(name, op, {}, 0, accepts, toprope::first(count), toprope::raw_operand(dst),         \
                          toprope::raw_operand(src0), toprope::raw_operand(src1));                            \
    }                                                                                                         \
    TOPROPE_C_BINARY_SYNC(name)
TOPROPE_BINARY_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW

#define TOPROPE_C_WITH_SCALAR(name, op, mode, scalar, accepts)                                                        \
    TOPROPE_RAW_WITH_SCALAR(name, op, mode, scalar, accepts)                                                          \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, toprope::Scalar<U> value, uint32_t count,        \
                             TOPROPE_SITE) {                                                                          \
        TOPROPE_ISSUE_RAW(name, op, mode, toprope::to_bits(scalar), accepts, toprope::first(count),                   \
                          toprope::raw_operand(dst), toprope::raw_operand(src));                                      \
    }                                                                                                                 \
    template <class T, class U>                                                                                       \
    TOPROPE_C_SYNC(name,                                                                                              \
                   (__ubuf__ T * dst, const __ubuf__ U* src, toprope::Scalar<U> value, uint32_t count, TOPROPE_SITE), \
                   dst, src, value, count)
#define TOPROPE_ROW(name, cce, op, accepts) TOPROPE_C_WITH_SCALAR(name, op, {}, value, accepts)
TOPROPE_SCALAR_NAMES(TOPROPE_ROW)
TOPROPE_C_WITH_SCALAR(asc_sub_scalar, Adds, {}, toprope::negated(value), TOPROPE_SAME(Numbers))
TOPROPE_C_WITH_SCALAR(asc_shiftright, ShiftRight, {}, value, TOPROPE_SAME(Integers))
TOPROPE_C_WITH_SCALAR(asc_shiftright_round, ShiftRight, TOPROPE_OPTION(RoundsShift, true), value,
                      TOPROPE_SAME(Integers))
#undef TOPROPE_ROW
#undef TOPROPE_C_WITH_SCALAR

#define TOPROPE_ROW(name, comparison)                                                                                  \
    TOPROPE_RAW_COMPARISONS(asc_##name, asc_##name, asc_##name##_scalar, comparison)                                   \
    template <class T>                                                                                                 \
    TOPROPE_C_SYNC(                                                                                                    \
        asc_##name,                                                                                                    \
        (__ubuf__ uint8_t* dst, const __ubuf__ T* src0, const __ubuf__ T* src1, TOPROPE_BINARY_STRIDES, TOPROPE_SITE), \
        dst, src0, src1, repeats, dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat)             \
    template <class T>                                                                                                 \
    TOPROPE_C_SYNC(asc_##name, (const __ubuf__ T* src0, const __ubuf__ T* src1, TOPROPE_BINARY_STRIDES, TOPROPE_SITE), \
                   src0, src1, repeats, dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat)       \
    template <class T>                                                                                                 \
    TOPROPE_C_SYNC(                                                                                                    \
        asc_##name##_scalar,                                                                                           \
        (__ubuf__ uint8_t* dst, const __ubuf__ T* src, toprope::Scalar<T> value, TOPROPE_UNARY_STRIDES, TOPROPE_SITE), \
        dst, src, value, repeats, dst_block, src_block, dst_repeat, src_repeat)
TOPROPE_COMPARISON_NAMES(TOPROPE_ROW)
#undef TOPROPE_ROW

TOPROPE_INLINE void asc_set_cmp_mask(const __ubuf__ void* src, TOPROPE_SITE) {
    toprope::abi::move_compare_mask(toprope::raw(src), true, site);
}
TOPROPE_INLINE void asc_get_cmp_mask(__ubuf__ void* dst, TOPROPE_SITE) {
    toprope::abi::move_compare_mask(toprope::raw(dst), false, site);
}

// Assumed: every repeat takes its choices from the register's first bits.
template <class T, class U>
TOPROPE_INLINE void asc_select(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ U* src1, uint32_t count,
                               TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_select, Select, toprope::abi::SelectMode::OneMask, 0, TOPROPE_SAME(Floats),
                      toprope::first(count), toprope::raw_operand(dst), toprope::raw_operand(src0),
                      toprope::raw_operand(src1), toprope::compare_register());
}

template <class T, class U>
TOPROPE_INLINE void asc_select(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ U* src1, TOPROPE_BINARY_STRIDES,
                               TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_select, Select, toprope::abi::SelectMode::OneMask, 0, TOPROPE_SAME(Floats),
                      toprope::masked_by_register(repeats), toprope::raw_operand(dst, dst_block, dst_repeat),
                      TOPROPE_BINARY_SOURCES, toprope::compare_register());
}
TOPROPE_C_BINARY_SYNC(asc_select)

template <class T, class U = T>
TOPROPE_INLINE void asc_duplicate(__ubuf__ T* dst, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_duplicate, Duplicate, {}, toprope::to_bits(value), TOPROPE_SAME(Words), toprope::first(count),
                      toprope::raw_operand(dst));
}

template <class T, class U = T>
TOPROPE_INLINE void asc_duplicate(__ubuf__ T* dst, toprope::Scalar<T> value, toprope::Repeats repeats,
                                  toprope::Stride16 dst_block, toprope::Stride16 dst_repeat, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_duplicate, Duplicate, {}, toprope::to_bits(value), TOPROPE_SAME(Words),
                      toprope::masked_by_register(repeats), toprope::raw_operand(dst, dst_block, dst_repeat));
}

template <class T>
TOPROPE_C_SYNC(asc_duplicate, (__ubuf__ T * dst, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE), dst, value,
               count)

template <class T, class U>
TOPROPE_INLINE void asc_brcb(__ubuf__ T* dst, const __ubuf__ U* src, toprope::Stride16 dst_block,
                             toprope::Stride16 dst_repeat, toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_brcb, Brcb, {}, 0, TOPROPE_SAME(Words), toprope::whole(repeats),
                      toprope::raw_operand(dst, dst_block, dst_repeat), toprope::raw_operand(src));
}

template <class T>
TOPROPE_C_SYNC(asc_brcb,
               (__ubuf__ T * dst, const __ubuf__ T* src, toprope::Stride16 dst_block, toprope::Stride16 dst_repeat,
                toprope::Repeats repeats, TOPROPE_SITE),
               dst, src, dst_block, dst_repeat, repeats)

template <class T, class U>
TOPROPE_INLINE void asc_gather(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ uint32_t* offsets, uint32_t count,
                               TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_gather, Gather, {}, 0, TOPROPE_SAME(Words), toprope::first(count), toprope::raw_operand(dst),
                      toprope::raw_operand(src), toprope::raw_operand(offsets));
}

template <class T, class U>
TOPROPE_INLINE void asc_gather(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ uint32_t* offsets,
                               toprope::Stride16 dst_repeat, toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_gather, Gather, {}, 0, TOPROPE_SAME(Words), toprope::masked_by_register(repeats),
                      toprope::raw_operand(dst, 1, dst_repeat), toprope::raw_operand(src),
                      toprope::raw_operand(offsets));
}
TOPROPE_C_BINARY_SYNC(asc_gather)

template <class T, class U>
TOPROPE_INLINE void asc_gather_datablock(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ uint32_t* offsets,
                                         toprope::Stride16 dst_repeat, toprope::Stride8 dst_block,
                                         toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_gather_datablock, GatherBlocks, {}, 0, TOPROPE_SAME(Words), toprope::whole(repeats),
                      toprope::raw_operand(dst, dst_block, dst_repeat), toprope::raw_operand(src),
                      toprope::raw_operand(offsets));
}

template <class T>
TOPROPE_C_SYNC(asc_gather_datablock,
               (__ubuf__ T * dst, const __ubuf__ T* src, const __ubuf__ uint32_t* offsets, toprope::Stride16 dst_repeat,
                toprope::Stride8 dst_block, toprope::Repeats repeats, TOPROPE_SITE),
               dst, src, offsets, dst_repeat, dst_block, repeats)

// These three are GatherMask.
template <class T, class U>
TOPROPE_INLINE void asc_reduce(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ U* pattern, uint32_t count,
                               TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_reduce, GatherMask, TOPROPE_OPTION(IsCounted, true), 0, TOPROPE_SAME(Integers),
                      {toprope::abi::Extent::Form::Whole, 1, count, 0}, toprope::raw_operand(dst),
                      toprope::raw_operand(src), toprope::raw_bits(pattern));
}

template <class T, class U>
TOPROPE_INLINE void asc_reduce(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ toprope::Scalar<U>* pattern,
                               toprope::Stride16 repeats, toprope::Stride8 src_block, uint8_t fixed_pattern,
                               toprope::Stride16 src_repeat, toprope::Stride8 pattern_repeat, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_reduce, GatherMask, {}, fixed_pattern, TOPROPE_SAME(Integers), toprope::whole(repeats),
                      toprope::raw_operand(dst), toprope::raw_operand(src, src_block, src_repeat),
                      fixed_pattern == 0 ? toprope::raw_bits(pattern, pattern_repeat) : toprope::abi::VectorOperand{});
}
TOPROPE_C_BINARY_SYNC(asc_reduce)
#undef TOPROPE_C_BINARY_SYNC

// Assumed: the results are packed, and a repeat's pattern is too, whatever their strides.
template <class T, class U>
TOPROPE_INLINE void asc_squeeze(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ U* pattern,
                                toprope::Repeats repeats, toprope::Stride8, toprope::Stride8 src_block,
                                toprope::Stride8, toprope::Stride8, toprope::Stride8 src_repeat,
                                toprope::Stride8 pattern_repeat, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(asc_squeeze, GatherMask, {}, 0, TOPROPE_SAME(Integers), toprope::whole(repeats),
                      toprope::raw_operand(dst), toprope::raw_operand(src, src_block, src_repeat),
                      toprope::raw_bits(pattern, pattern_repeat));
}

TOPROPE_INLINE int64_t asc_get_rsvd_count(TOPROPE_SITE) {
    return static_cast<int64_t>(toprope::abi::read_register(toprope::abi::Register::GatheredCount, site));
}

template <class T>
TOPROPE_INLINE void asc_bitsort(__ubuf__ T* dst, const __ubuf__ T* scores, const __ubuf__ uint32_t* indices,
                                int32_t repeats, TOPROPE_SITE) {
    TOPROPE_REQUIRE(asc_bitsort, T, Floats);
    toprope::abi::execute(toprope::abi::SortInstruction{"asc_bitsort", site, toprope::abi::SortRecord::ScoreIndex,
                                                        toprope::type_of<T>(), repeats, toprope::raw(dst),
                                                        toprope::raw(scores), toprope::raw(indices)});
}

template <class T>
TOPROPE_C_SYNC(asc_bitsort,
               (__ubuf__ T * dst, const __ubuf__ T* scores, const __ubuf__ uint32_t* indices, int32_t repeats,
                TOPROPE_SITE),
               dst, scores, indices, repeats)
#define TOPROPE_MERGE_PARAMETERS                                                                             \
    (__ubuf__ T * dst, __ubuf__ T* const* src, toprope::Repeats repeats, uint16_t length0, uint16_t length1, \
     uint16_t length2, uint16_t length3, bool stops, uint8_t valid_ways, TOPROPE_SITE)
template <class T>
TOPROPE_INLINE void asc_mrgsort4 TOPROPE_MERGE_PARAMETERS {
    TOPROPE_REQUIRE(asc_mrgsort4, T, Floats);
    toprope::merge_lists<T>("asc_mrgsort4", dst, src, repeats, {length0, length1, length2, length3}, valid_ways, stops,
                            site);
}

template <class T>
TOPROPE_C_SYNC(asc_mrgsort4, TOPROPE_MERGE_PARAMETERS, dst, src, repeats, length0, length1, length2, length3, stops,
               valid_ways)
#undef TOPROPE_MERGE_PARAMETERS

TOPROPE_INLINE void asc_get_vms4_sr(uint16_t* counts, TOPROPE_SITE) {
    const uint64_t packed = toprope::abi::read_register(toprope::abi::Register::MergedCounts, site);
    __builtin_memcpy(counts, &packed, sizeof packed);
}

template <class T>
TOPROPE_INLINE void asc_transpose(__ubuf__ T* dst, const __ubuf__ T* src, TOPROPE_SITE) {
    TOPROPE_REQUIRE(asc_transpose, T, HalfAndBits16);
    using toprope::abi::kTransposedBlocks;
    toprope::abi::execute(toprope::abi::MatrixTransposeInstruction{"asc_transpose", site, sizeof(T), 1,
                                                                   kTransposedBlocks, kTransposedBlocks,
                                                                   toprope::raw(dst), toprope::raw(src)});
}

template <class T>
TOPROPE_C_SYNC(asc_transpose, (__ubuf__ T * dst, const __ubuf__ T* src, TOPROPE_SITE), dst, src)

template <class T>
TOPROPE_INLINE void asc_set_va_reg(ub_addr8_t which, __ubuf__ T* const* blocks, TOPROPE_SITE) {
    uint64_t addresses[toprope::abi::kTransposedBlocks / 2];
    __builtin_memcpy(addresses, static_cast<const void*>(blocks), sizeof addresses);
    toprope::abi::set_address_register(which, addresses, site);
}

#define TOPROPE_TRANSPOSE_PARAMETERS \
    ub_addr8_t dst, ub_addr8_t src, toprope::Repeats repeats, toprope::Stride16 dst_stride, toprope::Stride16 src_stride
#define TOPROPE_C_TRANSPOSE(name, bytes)                                                                          \
    TOPROPE_INLINE void name(TOPROPE_TRANSPOSE_PARAMETERS, TOPROPE_SITE) {                                        \
        toprope::transpose_by_registers({#name, site, bytes, repeats, dst_stride, src_stride, false, false}, dst, \
                                        src);                                                                     \
    }                                                                                                             \
    TOPROPE_C_SYNC(name, (TOPROPE_TRANSPOSE_PARAMETERS, TOPROPE_SITE), dst, src, repeats, dst_stride, src_stride)
TOPROPE_C_TRANSPOSE(asc_transto5hd_b16, 2)
TOPROPE_C_TRANSPOSE(asc_transto5hd_b32, 4)
#undef TOPROPE_C_TRANSPOSE

TOPROPE_INLINE void asc_transto5hd_b8(TOPROPE_TRANSPOSE_PARAMETERS, bool dst_high_half, bool src_high_half,
                                      TOPROPE_SITE) {
    toprope::transpose_by_registers(
        {"asc_transto5hd_b8", site, 1, repeats, dst_stride, src_stride, dst_high_half, src_high_half}, dst, src);
}
TOPROPE_C_SYNC(asc_transto5hd_b8, (TOPROPE_TRANSPOSE_PARAMETERS, bool dst_high_half, bool src_high_half, TOPROPE_SITE),
               dst, src, repeats, dst_stride, src_stride, dst_high_half, src_high_half)
#undef TOPROPE_TRANSPOSE_PARAMETERS
#undef TOPROPE_C_SYNC

TOPROPE_INLINE void asc_set_deq_scale(half scale, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DequantScale, toprope::to_bits(scale), site);
}

TOPROPE_INLINE void asc_set_deq_scale(float scale, int16_t offset, bool is_signed, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DequantScale,
                                 toprope::abi::dequant_parameters(scale, offset, is_signed), site);
}

TOPROPE_INLINE void asc_set_deq_scale(__ubuf__ uint64_t* table, const float* scales, const int16_t* offsets,
                                      const bool* are_signed, TOPROPE_SITE) {
    toprope::abi::set_dequant_table(toprope::raw(table), scales, offsets, are_signed, site);
}
