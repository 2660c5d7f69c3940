// The C API's vector calls, over the same records as the C++ ones.
#pragma once

#include "toprope/ascendc/elementwise.h"

namespace toprope {

TOPROPE_INLINE abi::Ref raw(const volatile void* pointer) { return {static_cast<char*>(const_cast<void*>(pointer))}; }

template <class T>
TOPROPE_INLINE abi::VectorOperand raw_operand(const T* pointer, int32_t block_stride = 1, int32_t repeat_stride = 8) {
    return {raw(pointer), type_of<T>(), block_stride, repeat_stride};
}

using Stride8 = Narrow<uint8_t>;
using Stride16 = Narrow<uint16_t>;

}  // namespace toprope

// Each call has a `_sync` twin, which waits for all pipes afterwards.
#define TOPROPE_C_SYNC(name, parameters, ...)                      \
    template <class T>                                             \
    TOPROPE_INLINE void name##_sync parameters {                   \
        name(__VA_ARGS__, site);                                   \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site); \
    }

#define TOPROPE_C_UNARY(name, op, types)                                                                              \
    template <class T>                                                                                                \
    TOPROPE_INLINE void name(T* dst, const T* src, uint32_t count, TOPROPE_SITE) {                                    \
        TOPROPE_REQUIRE(name, T, types);                                                                              \
        toprope::issue(TOPROPE_CALL(name, op, 0), toprope::first(count), toprope::raw_operand(dst),                   \
                       toprope::raw_operand(src));                                                                    \
    }                                                                                                                 \
    template <class T>                                                                                                \
    TOPROPE_INLINE void name(T* dst, const T* src, toprope::Repeats repeats, toprope::Stride16 dst_block,             \
                             toprope::Stride16 src_block, toprope::Stride16 dst_repeat, toprope::Stride16 src_repeat, \
                             TOPROPE_SITE) {                                                                          \
        TOPROPE_REQUIRE(name, T, types);                                                                              \
        toprope::issue(TOPROPE_CALL(name, op, 0), toprope::masked_by_register(repeats),                               \
                       toprope::raw_operand(dst, dst_block, dst_repeat),                                              \
                       toprope::raw_operand(src, src_block, src_repeat));                                             \
    }                                                                                                                 \
    TOPROPE_C_SYNC(name, (T * dst, const T* src, uint32_t count, TOPROPE_SITE), dst, src, count)
TOPROPE_C_UNARY(asc_abs, Abs, Floats)
TOPROPE_C_UNARY(asc_exp, Exp, Floats)
TOPROPE_C_UNARY(asc_log, Ln, Floats)
TOPROPE_C_UNARY(asc_sqrt, Sqrt, Floats)
TOPROPE_C_UNARY(asc_rsqrt, Rsqrt, Floats)
TOPROPE_C_UNARY(asc_rcp, Reciprocal, Floats)
TOPROPE_C_UNARY(asc_relu, Relu, FloatsAndInt32)
TOPROPE_C_UNARY(asc_not, Not, Bits16)
#undef TOPROPE_C_UNARY

#define TOPROPE_C_BINARY(name, op, types)                                                                             \
    template <class T>                                                                                                \
    TOPROPE_INLINE void name(T* dst, const T* src0, const T* src1, uint32_t count, TOPROPE_SITE) {                    \
        TOPROPE_REQUIRE(name, T, types);                                                                              \
        toprope::issue(TOPROPE_CALL(name, op, 0), toprope::first(count), toprope::raw_operand(dst),                   \
                       toprope::raw_operand(src0), toprope::raw_operand(src1));                                       \
    }                                                                                                                 \
    template <class T>                                                                                                \
    TOPROPE_INLINE void name(T* dst, const T* src0, const T* src1, toprope::Repeats repeats,                          \
                             toprope::Stride8 dst_block, toprope::Stride8 src0_block, toprope::Stride8 src1_block,    \
                             toprope::Stride8 dst_repeat, toprope::Stride8 src0_repeat, toprope::Stride8 src1_repeat, \
                             TOPROPE_SITE) {                                                                          \
        TOPROPE_REQUIRE(name, T, types);                                                                              \
        toprope::issue(TOPROPE_CALL(name, op, 0), toprope::masked_by_register(repeats),                               \
                       toprope::raw_operand(dst, dst_block, dst_repeat),                                              \
                       toprope::raw_operand(src0, src0_block, src0_repeat),                                           \
                       toprope::raw_operand(src1, src1_block, src1_repeat));                                          \
    }                                                                                                                 \
    TOPROPE_C_SYNC(name, (T * dst, const T* src0, const T* src1, uint32_t count, TOPROPE_SITE), dst, src0, src1, count)
TOPROPE_C_BINARY(asc_add, Add, Numbers)
TOPROPE_C_BINARY(asc_sub, Sub, Numbers)
TOPROPE_C_BINARY(asc_mul, Mul, Numbers)
TOPROPE_C_BINARY(asc_div, Div, Floats)
TOPROPE_C_BINARY(asc_max, Max, Numbers)
TOPROPE_C_BINARY(asc_min, Min, Numbers)
TOPROPE_C_BINARY(asc_and, And, Bits16)
TOPROPE_C_BINARY(asc_or, Or, Bits16)
#undef TOPROPE_C_BINARY

#define TOPROPE_C_WITH_SCALAR(name, op, types)                                                                       \
    template <class T>                                                                                               \
    TOPROPE_INLINE void name(T* dst, const T* src, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE) {         \
        TOPROPE_REQUIRE(name, T, types);                                                                             \
        toprope::issue(TOPROPE_CALL(name, op, 0, toprope::to_bits(value)), toprope::first(count),                    \
                       toprope::raw_operand(dst), toprope::raw_operand(src));                                        \
    }                                                                                                                \
    template <class T>                                                                                               \
    TOPROPE_INLINE void name(T* dst, const T* src, toprope::Scalar<T> value, toprope::Repeats repeats,               \
                             toprope::Stride16 dst_block, toprope::Stride16 src_block, toprope::Stride16 dst_repeat, \
                             toprope::Stride16 src_repeat, TOPROPE_SITE) {                                           \
        TOPROPE_REQUIRE(name, T, types);                                                                             \
        toprope::issue(TOPROPE_CALL(name, op, 0, toprope::to_bits(value)), toprope::masked_by_register(repeats),     \
                       toprope::raw_operand(dst, dst_block, dst_repeat),                                             \
                       toprope::raw_operand(src, src_block, src_repeat));                                            \
    }                                                                                                                \
    TOPROPE_C_SYNC(name, (T * dst, const T* src, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE), dst, src,  \
                   value, count)
TOPROPE_C_WITH_SCALAR(asc_add_scalar, Adds, Numbers)
TOPROPE_C_WITH_SCALAR(asc_mul_scalar, Muls, Numbers)
TOPROPE_C_WITH_SCALAR(asc_max_scalar, Maxs, Numbers)
TOPROPE_C_WITH_SCALAR(asc_min_scalar, Mins, Numbers)
TOPROPE_C_WITH_SCALAR(asc_leakyrelu, LeakyRelu, Floats)
#undef TOPROPE_C_WITH_SCALAR

template <class T>
TOPROPE_INLINE void asc_duplicate(T* dst, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE(asc_duplicate, T, Words);
    toprope::issue(TOPROPE_CALL(asc_duplicate, Duplicate, 0, toprope::to_bits(value)), toprope::first(count),
                   toprope::raw_operand(dst));
}

template <class T>
TOPROPE_INLINE void asc_duplicate(T* dst, toprope::Scalar<T> value, toprope::Repeats repeats,
                                  toprope::Stride16 block_stride, toprope::Stride16 repeat_stride, TOPROPE_SITE) {
    TOPROPE_REQUIRE(asc_duplicate, T, Words);
    toprope::issue(TOPROPE_CALL(asc_duplicate, Duplicate, 0, toprope::to_bits(value)),
                   toprope::masked_by_register(repeats), toprope::raw_operand(dst, block_stride, repeat_stride));
}

TOPROPE_C_SYNC(asc_duplicate, (T * dst, toprope::Scalar<T> value, uint32_t count, TOPROPE_SITE), dst, value, count)
#undef TOPROPE_C_SYNC
