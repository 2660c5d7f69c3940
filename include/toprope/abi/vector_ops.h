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
    Subs,
    Divs,
    Ands,
    Ors,
    Neg,
    Prelu,
    AbsSub,
    ExpSub,
    MulsCast,
    Truncate,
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

// The high bits of a lanewise instruction's mode.
inline constexpr uint8_t kScalarComesFirst = 0x10;
inline constexpr uint8_t kFlushesSubnormals = 0x20;
inline constexpr uint8_t kModeOptions = kScalarComesFirst | kFlushesSubnormals;

// Documented: what a chip with registers takes besides the types of the rows above.
constexpr TypeSet types_by_registers(VectorOp op) {
    constexpr TypeSet kBytes = type_set(Type::I8, Type::U8);
    constexpr TypeSet kLongs = type_set(Type::I64, Type::U64);
    constexpr TypeSet kComplex = type_set(Type::C32, Type::C64);
    constexpr TypeSet kBfloat = type_set(Type::BF16);
    constexpr TypeSet kReal = kBytes | kWords | kLongs;
    using Op = VectorOp;
    switch (op) {
        case Op::Abs:
        case Op::Neg: return kNumbers | type_set(Type::I8, Type::I64);
        case Op::Relu: return type_set(Type::I64);
        case Op::Reciprocal:
        case Op::AddRelu:
        case Op::SubRelu:
        case Op::MulAddRelu: return kLongs;
        case Op::FusedMulAdd:
        case Op::MulAddDst:
        case Op::Axpy: return kLongs | kBfloat;
        case Op::Not: return kReal & ~kBfloat;
        case Op::Add:
        case Op::Sub:
        case Op::Select: return kReal | kComplex;
        case Op::Adds: return kBytes | kLongs | kBfloat | kComplex;
        case Op::Mul: return kWords | kLongs | kComplex;
        case Op::Muls:
        case Op::Subs: return kNumbers | kLongs | kBfloat | kComplex;
        case Op::Div: return kIntegers | kLongs | kComplex;
        case Op::Divs: return kFloats | kLongs | kComplex;
        case Op::Maxs:
        case Op::Mins: return kBytes | kLongs | kBfloat;
        case Op::And:
        case Op::Or:
        case Op::ShiftLeft:
        case Op::ShiftRight: return kBytes | kIntegers | kLongs;
        case Op::Ands:
        case Op::Ors: return kBits16 | kLongs;
        case Op::Prelu:
        case Op::AbsSub:
        case Op::ExpSub: return kFloats;
        case Op::MulsCast: return type_set(Type::F32);
        case Op::Truncate: return kFloats | kBfloat;
        case Op::Duplicate:
        case Op::Copy: return kReal | kComplex | type_set(Type::F8E4M3, Type::F8E5M2, Type::F8E8M0, Type::HiF8);
        case Op::Index: return type_set(Type::I8, Type::I64);
        case Op::ReduceRepeats: return kIntegers;
        case Op::ReduceAll: return kIntegers | kLongs;
        case Op::Max:
        case Op::Min:
        case Op::Compare:
        case Op::Brcb:
        case Op::Gather:
        case Op::GatherBlocks:
        case Op::Scatter: return kReal;
        default: return 0;
    }
}

constexpr bool reads_destination(VectorOp op) {
    return op == VectorOp::FusedMulAdd || op == VectorOp::MulAddRelu || op == VectorOp::Axpy ||
           op == VectorOp::MulAddDst;
}

// One bit per Rounding that a conversion accepts; zero where the chip has no such conversion.
constexpr uint32_t cast_roundings(Type from, Type to, bool has_registers = false) {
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
    constexpr uint32_t kEven = 1U << static_cast<unsigned>(Rounding::Even);
    constexpr uint32_t kAwayOrHybrid =
        1U << static_cast<unsigned>(Rounding::Away) | 1U << static_cast<unsigned>(Rounding::Hybrid);
    constexpr Row kRowsByRegisters[] = {
        {Type::I4, type_set(Type::I16, Type::BF16), kNone},
        {Type::I8, type_set(Type::I16, Type::I32), kNone},
        {Type::U8, type_set(Type::U16, Type::U32), kNone},
        {Type::F4E2M1, type_set(Type::BF16), kNone},
        {Type::F4E1M2, type_set(Type::BF16), kNone},
        {Type::HiF8, kFloats, kNone},
        {Type::F8E5M2, type_set(Type::F32), kNone},
        {Type::F8E4M3, type_set(Type::F32), kNone},
        {Type::I16, type_set(Type::I4, Type::U8, Type::I32, Type::U32), kNone},
        {Type::U16, type_set(Type::U8, Type::U32), kNone},
        {Type::F16, type_set(Type::HiF8), kAwayOrHybrid},
        {Type::F16, type_set(Type::BF16), kDirected},
        {Type::BF16, type_set(Type::F4E2M1, Type::F4E1M2, Type::F16), kDirected},
        {Type::I32, type_set(Type::U8, Type::U16), kNone},
        {Type::U32, type_set(Type::U8, Type::I16, Type::U16), kNone},
        {Type::F32, type_set(Type::HiF8), kAwayOrHybrid},
        {Type::F32, type_set(Type::F8E5M2, Type::F8E4M3), kEven},
    };
    for (const Row& row : kRowsByRegisters) {
        if (has_registers && row.from == from && contains(row.to, to)) return row.roundings;
    }
    return 0;
}

}  // namespace toprope::abi
