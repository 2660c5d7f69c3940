// The regular vector operations, one row each, and the conversions that Cast offers.
// The rows drive the public declarations, the SIMD dispatch and the tests.
#pragma once

#include "toprope/abi/types.h"

// ROW(name, permitted types)
#define TOPROPE_UNARY_OPS(ROW) \
    ROW(Abs, Floats)           \
    ROW(Exp, Floats)           \
    ROW(Ln, Floats)            \
    ROW(Sqrt, Floats)          \
    ROW(Rsqrt, Floats)         \
    ROW(Reciprocal, Floats)    \
    ROW(Relu, FloatsAndInt32)  \
    ROW(Not, Bits16)

#define TOPROPE_BINARY_OPS(ROW)  \
    ROW(Add, Numbers)            \
    ROW(Sub, Numbers)            \
    ROW(Mul, Numbers)            \
    ROW(Div, Floats)             \
    ROW(Max, Numbers)            \
    ROW(Min, Numbers)            \
    ROW(And, Bits16)             \
    ROW(Or, Bits16)              \
    ROW(AddRelu, FloatsAndInt16) \
    ROW(SubRelu, FloatsAndInt16) \
    ROW(FusedMulAdd, Floats)     \
    ROW(MulAddRelu, Floats)

#define TOPROPE_SCALAR_OPS(ROW) \
    ROW(Adds, Numbers)          \
    ROW(Muls, Numbers)          \
    ROW(Maxs, Numbers)          \
    ROW(Mins, Numbers)          \
    ROW(LeakyRelu, Floats)      \
    ROW(ShiftLeft, Integers)    \
    ROW(ShiftRight, Integers)

#define TOPROPE_REGULAR_OPS(ROW) TOPROPE_UNARY_OPS(ROW) TOPROPE_BINARY_OPS(ROW) TOPROPE_SCALAR_OPS(ROW)

// What a compile error says of each set.
#define TOPROPE_TYPES_Floats "half and float"
#define TOPROPE_TYPES_FloatsAndInt16 "half, float and int16_t"
#define TOPROPE_TYPES_FloatsAndInt32 "half, float and int32_t"
#define TOPROPE_TYPES_Numbers "half, float, int16_t and int32_t"
#define TOPROPE_TYPES_Bits16 "int16_t and uint16_t"
#define TOPROPE_TYPES_Integers "16-bit and 32-bit integers"
#define TOPROPE_TYPES_Words "16-bit and 32-bit types"
#define TOPROPE_TYPES_HalfAndBits16 "half, int16_t and uint16_t"
#define TOPROPE_TYPES_BytesAndWords "half, float and integers of up to 32 bits"
#define TOPROPE_TYPES_Atomics "half, bfloat16_t, float, int8_t, int16_t and int32_t"

namespace toprope::abi {

inline constexpr TypeSet kFloats = type_set(Type::F16, Type::F32);
inline constexpr TypeSet kFloatsAndInt16 = kFloats | type_set(Type::I16);
inline constexpr TypeSet kFloatsAndInt32 = kFloats | type_set(Type::I32);
inline constexpr TypeSet kNumbers = kFloatsAndInt16 | kFloatsAndInt32;
inline constexpr TypeSet kBits16 = type_set(Type::I16, Type::U16);
inline constexpr TypeSet kIntegers = kBits16 | type_set(Type::I32, Type::U32);
inline constexpr TypeSet kWords = kIntegers | kFloats | type_set(Type::BF16);
inline constexpr TypeSet kHalfAndBits16 = kBits16 | type_set(Type::F16);
inline constexpr TypeSet kBytesAndWords = kIntegers | kFloats | type_set(Type::I8, Type::U8);
inline constexpr TypeSet kAtomics = kNumbers | type_set(Type::I8, Type::BF16);

enum class VectorOp : uint8_t {
#define TOPROPE_ENUMERATOR(name, types) name,
    TOPROPE_REGULAR_OPS(TOPROPE_ENUMERATOR)
#undef TOPROPE_ENUMERATOR
    // Lane by lane, with a call shape of their own.
    Axpy,
    MulAddDst,
    AddReluCast,
    SubReluCast,
    MulCast,
    AddDeqRelu,
    Cast,
    Duplicate,
    Copy,
    Index,
    Compare,
    Select,
    // Across lanes.
    ReducePairs,
    ReduceBlocks,
    ReduceRepeats,
    ReduceAll,
    Brcb,
    Dequantize,
    PadBlocks,
    Gather,
    GatherBlocks,
    GatherMask,
    Scatter,
};

constexpr bool reads_destination(VectorOp op) {
    return op == VectorOp::FusedMulAdd || op == VectorOp::MulAddRelu || op == VectorOp::Axpy ||
           op == VectorOp::MulAddDst;
}

// One bit per Rounding that a conversion accepts; zero where the chip has no such conversion.
constexpr uint32_t cast_roundings(Type from, Type to) {
    constexpr uint32_t kNone = 1U << static_cast<unsigned>(Rounding::None);
    constexpr uint32_t kOdd = 1U << static_cast<unsigned>(Rounding::Odd);
    constexpr uint32_t kDirected = kOdd - 1 - kNone;
    struct Row {
        Type from;
        TypeSet to;
        uint32_t roundings;
    };
    constexpr Row kRows[] = {
        {Type::I4, type_set(Type::F16), kNone},
        {Type::I8, type_set(Type::F16), kNone},
        {Type::U8, type_set(Type::F16), kNone},
        {Type::I16, type_set(Type::F16), kNone | kDirected},
        {Type::I16, type_set(Type::F32), kNone},
        {Type::F16, type_set(Type::I4, Type::I8, Type::U8), kNone | kDirected},
        {Type::F16, type_set(Type::I16, Type::I32), kDirected},
        {Type::F16, type_set(Type::F32), kNone},
        {Type::BF16, type_set(Type::I32), kDirected},
        {Type::BF16, type_set(Type::F32), kNone},
        {Type::I32, type_set(Type::I16, Type::I64), kNone},
        {Type::I32, type_set(Type::F16), kNone | kDirected | kOdd},  // scaled by SetDeqScale; the mode is ignored
        {Type::I32, type_set(Type::F32), kNone | kDirected},
        {Type::F32, type_set(Type::F16), kNone | kDirected | kOdd},
        {Type::F32, type_set(Type::I16, Type::BF16, Type::I32, Type::F32, Type::I64), kDirected},
        {Type::I64, type_set(Type::I32), kNone},
        {Type::I64, type_set(Type::F32), kDirected},
    };
    for (const Row& row : kRows) {
        if (row.from == from && contains(row.to, to)) return row.roundings;
    }
    return 0;
}

}  // namespace toprope::abi
