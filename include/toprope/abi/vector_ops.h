// The regular vector operations, one row each, and the conversions that Cast offers.
// The rows drive the public declarations, the SIMD dispatch and the tests.
#pragma once

#include "toprope/abi/types.h"

// ROW(name, permitted types, formula). A formula takes SIMD vectors of floats or of integers: `a` is the first source,
// `b` the second or the scalar, and `old` what dst held. Only src/machine/simd/arithmetic.cpp compiles it.
#define TOPROPE_UNARY_OPS(ROW)                        \
    ROW(Abs, Floats, hn::Abs(a))                      \
    ROW(Exp, Floats, exponential(a))                  \
    ROW(Ln, Floats, logarithm(a))                     \
    ROW(Sqrt, Floats, hn::Sqrt(a))                    \
    ROW(Rsqrt, Floats, hn::Div(real(1), hn::Sqrt(a))) \
    ROW(Reciprocal, Floats, hn::Div(real(1), a))      \
    ROW(Relu, FloatsAndInt32, rectified(a))           \
    ROW(Not, Bits16, hn::Not(a))

#define TOPROPE_BINARY_OPS(ROW)                               \
    ROW(Add, Numbers, sum(a, b))                              \
    ROW(Sub, Numbers, difference(a, b))                       \
    ROW(Mul, Numbers, product(a, b))                          \
    ROW(Div, Floats, hn::Div(a, b))                           \
    ROW(Max, Numbers, maximum(a, b))                          \
    ROW(Min, Numbers, minimum(a, b))                          \
    ROW(And, Bits16, hn::And(a, b))                           \
    ROW(Or, Bits16, hn::Or(a, b))                             \
    ROW(AddRelu, FloatsAndInt16, rectified(sum(a, b)))        \
    ROW(SubRelu, FloatsAndInt16, rectified(difference(a, b))) \
    ROW(FusedMulAdd, Floats, multiply_add(a, old, b))         \
    ROW(MulAddRelu, Floats, rectified(multiply_add(a, old, b)))

#define TOPROPE_SCALAR_OPS(ROW)                                           \
    ROW(Adds, Numbers, sum(a, b))                                         \
    ROW(Muls, Numbers, product(a, b))                                     \
    ROW(Maxs, Numbers, maximum(a, b))                                     \
    ROW(Mins, Numbers, minimum(a, b))                                     \
    ROW(LeakyRelu, Floats, hn::IfThenElse(has_sign(a), hn::Mul(a, b), a)) \
    ROW(ShiftLeft, Integers, shifted_left(a))                             \
    ROW(ShiftRight, Integers, shifted_right(a))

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
#define TOPROPE_ENUMERATOR(name, types, formula) name,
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
    Count
};

// How an operation's results depend on its sources.
enum class VectorFamily : uint8_t {
    Regular,   // a row above
    Lanewise,  // each result comes from its own lane too
    Reduction,
    Broadcast,
    Blockwise,  // a result depends on its place within its block
    Gather,     // the data chooses which elements move
};

constexpr VectorFamily vector_family(VectorOp op) {
    using Op = VectorOp;
    switch (op) {
#define TOPROPE_CASE(name, types, formula) case Op::name:
        TOPROPE_REGULAR_OPS(TOPROPE_CASE)
#undef TOPROPE_CASE
        return VectorFamily::Regular;
        case Op::ReducePairs:
        case Op::ReduceBlocks:
        case Op::ReduceRepeats:
        case Op::ReduceAll: return VectorFamily::Reduction;
        case Op::Brcb: return VectorFamily::Broadcast;
        case Op::Dequantize:
        case Op::PadBlocks: return VectorFamily::Blockwise;
        case Op::Gather:
        case Op::GatherBlocks:
        case Op::GatherMask:
        case Op::Scatter: return VectorFamily::Gather;
        default: return VectorFamily::Lanewise;
    }
}

constexpr bool is_lanewise(VectorOp op) {
    return vector_family(op) == VectorFamily::Regular || vector_family(op) == VectorFamily::Lanewise;
}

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

// Documented: the same for a chip with `has_more_integers`.
constexpr TypeSet more_integers(VectorOp op) {
    switch (op) {
        case VectorOp::Abs: return type_set(Type::I16);
        case VectorOp::MulAddDst:
        case VectorOp::Compare: return kIntegers;
        case VectorOp::Gather: return type_set(Type::I8, Type::U8);
        case VectorOp::GatherBlocks: return type_set(Type::I8, Type::U8, Type::I64);
        default: return 0;
    }
}

// Whether a formula names `old`.
constexpr bool names_old(const char* formula) {
    for (; formula[0] != '\0' && formula[1] != '\0'; ++formula) {
        const bool starts_word = formula[0] == ' ' || formula[0] == '(';
        if (starts_word && formula[1] == 'o' && formula[2] == 'l' && formula[3] == 'd') return true;
    }
    return false;
}

#define TOPROPE_BIT(name, types, formula) | uint64_t{names_old(#formula)} << static_cast<unsigned>(VectorOp::name)
inline constexpr uint64_t kOpsThatReadDestination =
    uint64_t{1} << static_cast<unsigned>(VectorOp::Axpy) | uint64_t{1} << static_cast<unsigned>(VectorOp::MulAddDst)
                                                                   TOPROPE_REGULAR_OPS(TOPROPE_BIT);
#undef TOPROPE_BIT

constexpr bool reads_destination(VectorOp op) {
    const auto bit = static_cast<unsigned>(op);
    return bit < 64 && (kOpsThatReadDestination >> bit & 1U) != 0;
}

// One bit per Rounding that a conversion accepts; zero where the chip has no such conversion.
constexpr uint32_t cast_roundings(Type from, Type to, bool has_wide_types = false) {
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
        if (has_wide_types && row.from == from && contains(row.to, to)) return row.roundings;
    }
    return 0;
}

}  // namespace toprope::abi
