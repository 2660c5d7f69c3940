// The call shapes of vector instructions on pointers, which the C API and the CCE intrinsics share.
// In each macro, `accepts` is a condition on T, the destination's type, and U, the sources'.
#pragma once

#include "toprope/ascendc/compare_select.h"
#include "toprope/ascendc/elementwise.h"

enum mem_dsb_t : uint8_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

namespace toprope {

template <class T>
TOPROPE_INLINE abi::VectorOperand raw_operand(const T* pointer, int32_t block_stride = 1, int32_t repeat_stride = 8) {
    return {raw(pointer), type_of<T>(), block_stride, repeat_stride};
}

TOPROPE_INLINE abi::VectorOperand raw_bits(const void* pointer, int32_t repeat_stride = 0) {
    return {raw(pointer), abi::Type::Bit, 1, repeat_stride};
}

using Stride8 = Narrow<uint8_t>;
using Stride16 = Narrow<uint16_t>;

template <class T, class U>
constexpr bool both_in(abi::TypeSet types) {
    return std::is_same_v<T, U> && abi::contains(types, type_of<T>());
}

// AddRelu and SubRelu have one name with their twins that narrow.
template <class T, class U>
constexpr abi::VectorOp op_for(abi::VectorOp op) {
    if (std::is_same_v<T, U>) return op;
    return op == abi::VectorOp::AddRelu   ? abi::VectorOp::AddReluCast
           : op == abi::VectorOp::SubRelu ? abi::VectorOp::SubReluCast
                                          : op;
}

template <class T>
constexpr T negated(T value) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(0U - static_cast<uint32_t>(value));
    else
        return -value;
}

}  // namespace toprope

// The address spaces at the two ends of a vector core's copy, by its abi::Route.
#define TOPROPE_FROM_GlobalToLocal __gm__
#define TOPROPE_TO_GlobalToLocal __ubuf__
#define TOPROPE_FROM_LocalToGlobal __ubuf__
#define TOPROPE_TO_LocalToGlobal __gm__
#define TOPROPE_FROM_LocalToLocal __ubuf__
#define TOPROPE_TO_LocalToLocal __ubuf__

#define TOPROPE_SAME(types) (toprope::both_in<T, U>(toprope::abi::k##types))
#define TOPROPE_BETWEEN(from, to) \
    (toprope::converts<T, U>(toprope::abi::Type::from, toprope::abi::type_set(toprope::abi::Type::to)))
#define TOPROPE_ACCUMULATES (toprope::kAccumulates<T, U>)
#define TOPROPE_WITH_RELU (TOPROPE_SAME(FloatsAndInt16) || toprope::kNarrowsAfterRelu<T, U>)

#define TOPROPE_REDUCING(combine, layout) \
    toprope::abi::VectorOptions(toprope::abi::Combine::combine, static_cast<toprope::abi::ReduceLayout>(layout))

#define TOPROPE_ISSUE_RAW(name, op, mode, scalar, accepts, ...)              \
    static_assert(accepts, #name " does not take these types on this chip"); \
    toprope::issue({#name, site, toprope::op_for<T, U>(toprope::abi::VectorOp::op), mode, scalar}, __VA_ARGS__)

#define TOPROPE_UNARY_STRIDES                                                                                         \
    toprope::Repeats repeats, toprope::Stride16 dst_block, toprope::Stride16 src_block, toprope::Stride16 dst_repeat, \
        toprope::Stride16 src_repeat
#define TOPROPE_UNARY_OPERANDS                                                              \
    toprope::masked_by_register(repeats), toprope::raw_operand(dst, dst_block, dst_repeat), \
        toprope::raw_operand(src, src_block, src_repeat)
#define TOPROPE_BINARY_STRIDES                                                                                   \
    toprope::Repeats repeats, [[maybe_unused]] toprope::Stride8 dst_block, toprope::Stride8 src0_block,          \
        toprope::Stride8 src1_block, [[maybe_unused]] toprope::Stride8 dst_repeat, toprope::Stride8 src0_repeat, \
        toprope::Stride8 src1_repeat
#define TOPROPE_BINARY_SOURCES \
    toprope::raw_operand(src0, src0_block, src0_repeat), toprope::raw_operand(src1, src1_block, src1_repeat)
#define TOPROPE_REDUCTION_STRIDES \
    toprope::Repeats repeats, toprope::Stride16 dst_repeat, toprope::Stride16 src_block, toprope::Stride16 src_repeat
#define TOPROPE_REDUCTION_OPERANDS                                                  \
    toprope::masked_by_register(repeats), toprope::raw_operand(dst, 1, dst_repeat), \
        toprope::raw_operand(src, src_block, src_repeat)

#define TOPROPE_RAW_UNARY(name, op, mode, scalar, accepts)                                                  \
    template <class T, class U>                                                                             \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, TOPROPE_UNARY_STRIDES, TOPROPE_SITE) { \
        TOPROPE_ISSUE_RAW(name, op, mode, scalar, accepts, TOPROPE_UNARY_OPERANDS);                         \
    }

// `scalar` is an expression of `value`.
#define TOPROPE_RAW_WITH_SCALAR(name, op, mode, scalar, accepts)                                                      \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, toprope::Scalar<U> value, TOPROPE_UNARY_STRIDES, \
                             TOPROPE_SITE) {                                                                          \
        TOPROPE_ISSUE_RAW(name, op, mode, toprope::to_bits(scalar), accepts, TOPROPE_UNARY_OPERANDS);                 \
    }

#define TOPROPE_RAW_BINARY(name, op, accepts)                                                                         \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ U* src1, TOPROPE_BINARY_STRIDES, \
                             TOPROPE_SITE) {                                                                          \
        TOPROPE_ISSUE_RAW(name, op, {}, 0, accepts, toprope::masked_by_register(repeats),                             \
                          toprope::raw_operand(dst, dst_block, dst_repeat), TOPROPE_BINARY_SOURCES);                  \
    }

#define TOPROPE_RAW_REDUCTION(name, op, combine, layout)                                                        \
    template <class T, class U>                                                                                 \
    TOPROPE_INLINE void name(__ubuf__ T* dst, const __ubuf__ U* src, TOPROPE_REDUCTION_STRIDES, TOPROPE_SITE) { \
        TOPROPE_ISSUE_RAW(name, op, TOPROPE_REDUCING(combine, toprope::abi::ReduceLayout::layout), 0,           \
                          TOPROPE_SAME(Floats), TOPROPE_REDUCTION_OPERANDS);                                    \
    }

// Documented: a comparison into memory ignores the mask, and one into the register takes one repeat.
#define TOPROPE_RAW_COMPARISONS(into_memory, into_register, with_scalar, comparison)                                   \
    template <class T, class U = T>                                                                                    \
    TOPROPE_INLINE void into_memory(__ubuf__ uint8_t* dst, const __ubuf__ T* src0, const __ubuf__ T* src1,             \
                                    TOPROPE_BINARY_STRIDES, TOPROPE_SITE) {                                            \
        TOPROPE_ISSUE_RAW(into_memory, Compare, toprope::abi::Comparison::comparison, 0, TOPROPE_SAME(FloatsAndInt32), \
                          toprope::whole(repeats), toprope::raw_bits(dst), TOPROPE_BINARY_SOURCES);                    \
    }                                                                                                                  \
    template <class T, class U = T>                                                                                    \
    TOPROPE_INLINE void into_register(const __ubuf__ T* src0, const __ubuf__ T* src1,                                  \
                                      [[maybe_unused]] TOPROPE_BINARY_STRIDES, TOPROPE_SITE) {                         \
        TOPROPE_ISSUE_RAW(into_register, Compare, toprope::abi::Comparison::comparison, 0, TOPROPE_SAME(Floats),       \
                          toprope::masked_by_register(1), toprope::compare_register(), TOPROPE_BINARY_SOURCES);        \
    }                                                                                                                  \
    template <class T, class U = T>                                                                                    \
    TOPROPE_INLINE void with_scalar(__ubuf__ uint8_t* dst, const __ubuf__ T* src, toprope::Scalar<T> value,            \
                                    toprope::Repeats repeats, toprope::Stride16, toprope::Stride16 src_block,          \
                                    toprope::Stride16, toprope::Stride16 src_repeat, TOPROPE_SITE) {                   \
        TOPROPE_ISSUE_RAW(with_scalar, Compare, toprope::abi::Comparison::comparison, toprope::to_bits(value),         \
                          TOPROPE_SAME(FloatsAndInt32), toprope::whole(repeats), toprope::raw_bits(dst),               \
                          toprope::raw_operand(src, src_block, src_repeat));                                           \
    }

#define TOPROPE_COMPARISON_NAMES(ROW) ROW(eq, EQ) ROW(ne, NE) ROW(lt, LT) ROW(le, LE) ROW(gt, GT) ROW(ge, GE)

// ROW(the C API's name, CCE's, from, to). PLAIN rounds to even if at all, and DIRECTED has a name for each mode.
#define TOPROPE_CONVERSION_NAMES(PLAIN, DIRECTED)           \
    PLAIN(asc_float2half, vconv_f322f16, F32, F16)          \
    DIRECTED(asc_float2half, vconv_f322f16, F32, F16)       \
    DIRECTED(asc_float2float, vconv_f322f32, F32, F32)      \
    DIRECTED(asc_float2bfloat16, vconv_f322bf16, F32, BF16) \
    DIRECTED(asc_float2int16, vconv_f322s16, F32, I16)      \
    DIRECTED(asc_float2int32, vconv_f322s32, F32, I32)      \
    DIRECTED(asc_float2int64, vconv_f322s64, F32, I64)      \
    PLAIN(asc_half2float, vconv_f162f32, F16, F32)          \
    PLAIN(asc_half2int4, vconv_f162s4, F16, I4)             \
    DIRECTED(asc_half2int4, vconv_f162s4, F16, I4)          \
    PLAIN(asc_half2int8, vconv_f162s8, F16, I8)             \
    DIRECTED(asc_half2int8, vconv_f162s8, F16, I8)          \
    PLAIN(asc_half2uint8, vconv_f162u8, F16, U8)            \
    DIRECTED(asc_half2uint8, vconv_f162u8, F16, U8)         \
    DIRECTED(asc_half2int16, vconv_f162s16, F16, I16)       \
    DIRECTED(asc_half2int32, vconv_f162s32, F16, I32)       \
    PLAIN(asc_bfloat162float, vconv_bf162f32, BF16, F32)    \
    DIRECTED(asc_bfloat162int32, vconv_bf162s32, BF16, I32) \
    PLAIN(asc_int42half, vconv_s42f16, I4, F16)             \
    PLAIN(asc_int82half, vconv_s82f16, I8, F16)             \
    PLAIN(asc_uint82half, vconv_u82f16, U8, F16)            \
    PLAIN(asc_int162half, vconv_s162f16, I16, F16)          \
    DIRECTED(asc_int162half, vconv_s162f16, I16, F16)       \
    PLAIN(asc_int162float, vconv_s162f32, I16, F32)         \
    PLAIN(asc_int322float, vconv_s322f32, I32, F32)         \
    DIRECTED(asc_int322float, vconv_s322f32, I32, F32)      \
    PLAIN(asc_int322int16, vconv_s322s16, I32, I16)         \
    PLAIN(asc_int322int64, vconv_s322s64, I32, I64)         \
    PLAIN(asc_deq_int322half, vconv_deq, I32, F16)          \
    PLAIN(asc_int642int32, vconv_s642s32, I64, I32)         \
    DIRECTED(asc_int642float, vconv_s642f32, I64, F32)

// ROW(the C API's name, CCE's, operation, accepts)
#define TOPROPE_UNARY_NAMES(ROW)                             \
    ROW(asc_abs, vabs, Abs, TOPROPE_SAME(Floats))            \
    ROW(asc_exp, vexp, Exp, TOPROPE_SAME(Floats))            \
    ROW(asc_log, vln, Ln, TOPROPE_SAME(Floats))              \
    ROW(asc_sqrt, vsqrt, Sqrt, TOPROPE_SAME(Floats))         \
    ROW(asc_rsqrt, vrsqrt, Rsqrt, TOPROPE_SAME(Floats))      \
    ROW(asc_rcp, vrec, Reciprocal, TOPROPE_SAME(Floats))     \
    ROW(asc_relu, vrelu, Relu, TOPROPE_SAME(FloatsAndInt32)) \
    ROW(asc_not, vnot, Not, TOPROPE_SAME(Bits16))            \
    ROW(asc_copy, vcopy, Copy, TOPROPE_SAME(Words))

#define TOPROPE_BINARY_NAMES(ROW)                                                   \
    ROW(asc_add, vadd, Add, TOPROPE_SAME(Numbers))                                  \
    ROW(asc_sub, vsub, Sub, TOPROPE_SAME(Numbers))                                  \
    ROW(asc_mul, vmul, Mul, TOPROPE_SAME(Numbers))                                  \
    ROW(asc_div, vdiv, Div, TOPROPE_SAME(Floats))                                   \
    ROW(asc_max, vmax, Max, TOPROPE_SAME(Numbers))                                  \
    ROW(asc_min, vmin, Min, TOPROPE_SAME(Numbers))                                  \
    ROW(asc_and, vand, And, TOPROPE_SAME(Bits16))                                   \
    ROW(asc_or, vor, Or, TOPROPE_SAME(Bits16))                                      \
    ROW(asc_add_relu, vaddrelu, AddRelu, TOPROPE_WITH_RELU)                         \
    ROW(asc_sub_relu, vsubrelu, SubRelu, TOPROPE_WITH_RELU)                         \
    ROW(asc_fma, vmla, MulAddDst, TOPROPE_ACCUMULATES)                              \
    ROW(asc_mul_add, vmadd, FusedMulAdd, TOPROPE_SAME(Floats))                      \
    ROW(asc_mul_add_relu, vmaddrelu, MulAddRelu, TOPROPE_SAME(Floats))              \
    ROW(asc_mul_cast_half2int8, vmulconv_f162s8, MulCast, TOPROPE_BETWEEN(F16, I8)) \
    ROW(asc_mul_cast_half2uint8, vmulconv_f162u8, MulCast, TOPROPE_BETWEEN(F16, U8))

#define TOPROPE_SCALAR_NAMES(ROW)                               \
    ROW(asc_add_scalar, vadds, Adds, TOPROPE_SAME(Numbers))     \
    ROW(asc_mul_scalar, vmuls, Muls, TOPROPE_SAME(Numbers))     \
    ROW(asc_max_scalar, vmaxs, Maxs, TOPROPE_SAME(Numbers))     \
    ROW(asc_min_scalar, vmins, Mins, TOPROPE_SAME(Numbers))     \
    ROW(asc_leakyrelu, vlrelu, LeakyRelu, TOPROPE_SAME(Floats)) \
    ROW(asc_axpy, vaxpy, Axpy, TOPROPE_ACCUMULATES)             \
    ROW(asc_shiftleft, vshl, ShiftLeft, TOPROPE_SAME(Integers))

// ROW(the C API's name, CCE's, operation, combination)
#define TOPROPE_REDUCTION_NAMES(ROW)                         \
    ROW(asc_pair_reduce_sum, vcpadd, ReducePairs, Sum)       \
    ROW(asc_datablock_reduce_sum, vcgadd, ReduceBlocks, Sum) \
    ROW(asc_datablock_reduce_max, vcgmax, ReduceBlocks, Max) \
    ROW(asc_datablock_reduce_min, vcgmin, ReduceBlocks, Min) \
    ROW(asc_repeat_reduce_sum, vcadd, ReduceRepeats, Sum)
