// Vector calls that work lane by lane. Each family's overloads are written once and stamped out per name.
#pragma once

#include "toprope/abi/instruction.h"
#include "toprope/ascendc/repeat_params.h"
#include "toprope/ascendc/tensor.h"

#define TOPROPE_OPTION(flag, is_set) toprope::abi::VectorOptions().with(toprope::abi::VectorOptions::k##flag, is_set)

namespace toprope {

// What a call does, apart from where.
struct VectorCall {
    const char* name;
    Site site;
    abi::VectorOp op;
    abi::VectorOptions options{};
    uint64_t scalar = 0;
};

TOPROPE_INLINE void issue(const VectorCall& call, const abi::Extent& extent, const abi::VectorOperand& dst,
                          const abi::VectorOperand& src0 = {}, const abi::VectorOperand& src1 = {},
                          const abi::VectorOperand& extra = {}) {
    abi::execute(abi::VectorInstruction{call.name, call.site, call.op, call.options, call.scalar, extent, dst, src0,
                                        src1, extra});
}

template <class T, class U>
TOPROPE_INLINE void issue_unary(const VectorCall& call, const abi::Extent& extent, const AscendC::LocalTensor<T>& dst,
                                const AscendC::LocalTensor<U>& src, const AscendC::UnaryRepeatParams& strides = {}) {
    issue(call, extent, operand(dst, strides.dstBlkStride, strides.dstRepStride),
          operand(src, strides.srcBlkStride, strides.srcRepStride));
}

template <class T, class U>
TOPROPE_INLINE void issue_binary(const VectorCall& call, const abi::Extent& extent, const AscendC::LocalTensor<T>& dst,
                                 const AscendC::LocalTensor<U>& src0, const AscendC::LocalTensor<U>& src1,
                                 const AscendC::BinaryRepeatParams& strides = {}) {
    issue(call, extent, operand(dst, strides.dstBlkStride, strides.dstRepStride),
          operand(src0, strides.src0BlkStride, strides.src0RepStride),
          operand(src1, strides.src1BlkStride, strides.src1RepStride));
}

// Documented: on a chip with registers these take subnormal numbers as zero, unless a configuration says otherwise.
template <class T>
TOPROPE_INLINE constexpr abi::VectorOptions default_options(abi::VectorOp op) {
    using Op = abi::VectorOp;
    const bool flushes =
        op == Op::Exp || op == Op::Ln || op == Op::Sqrt || op == Op::Rsqrt || op == Op::Reciprocal || op == Op::Div;
    return TOPROPE_OPTION(FlushesSubnormals,
                          kChip.flushes_subnormals && flushes && abi::contains(abi::kFloats, type_of<T>()));
}

constexpr abi::VectorOptions dequantizing(bool fills_upper_half, bool uses_table) {
    return TOPROPE_OPTION(FillsUpperHalf, fills_upper_half).with(abi::VectorOptions::kUsesTable, uses_table);
}

constexpr abi::VectorOptions padding_blocks(uint8_t mode, bool pads_right) {
    abi::VectorOptions options = TOPROPE_OPTION(PadsRight, pads_right);
    options.pad_mode = mode;
    return options;
}

// The result of `a + b`, which waits for its destination.
template <class T, abi::VectorOp kOp>
struct BinaryExpression {
    using IsTensorExpression = void;
    const char* name;
    AscendC::LocalTensor<T> left;
    AscendC::LocalTensor<T> right;
    Site site;

    TOPROPE_INLINE void assign_to(const AscendC::LocalTensor<T>& dst) const {
        issue_binary({name, site, kOp, default_options<T>(kOp)}, first(dst.GetSize()), dst, left, right);
    }
};

// An operator cannot have a default argument, but a conversion on the way into it can.
template <class T>
struct LocatedTensor {
    TOPROPE_INLINE LocatedTensor(const AscendC::LocalTensor<T>& given, TOPROPE_SITE) : tensor(given), place(site) {}
    const AscendC::LocalTensor<T>& tensor;
    Site place;
};

template <class T, class U>
constexpr bool converts(abi::Type from, abi::TypeSet to) {
    return type_of<U>() == from && abi::contains(to, type_of<T>());
}

template <class T, class U>
inline constexpr bool kAccumulates =
    converts<T, U>(abi::Type::F16, abi::kFloats) || converts<T, U>(abi::Type::F32, abi::type_set(abi::Type::F32)) ||
    (kChip.has_wide_types && std::is_same_v<T, U> &&
     abi::contains(abi::types_by_registers(abi::VectorOp::MulAddDst), type_of<T>()));

template <class T, class U>
inline constexpr bool kAccumulatesProducts =
    kAccumulates<T, U> || (std::is_same_v<T, U> && kIsFurtherInteger<abi::VectorOp::MulAddDst, T>);

template <class T, class U>
inline constexpr bool kNarrowsAfterRelu = converts<T, U>(abi::Type::F16, abi::type_set(abi::Type::I8)) ||
                                          converts<T, U>(abi::Type::I16, abi::type_set(abi::Type::I8)) ||
                                          converts<T, U>(abi::Type::F32, abi::type_set(abi::Type::F16));

template <class T, class U>
inline constexpr bool kNarrowsProduct = converts<T, U>(abi::Type::F16, abi::type_set(abi::Type::I8, abi::Type::U8));

template <class T, class U>
inline constexpr bool kDequantizes = converts<T, U>(abi::Type::I32, abi::type_set(abi::Type::F16));

}  // namespace toprope

#define TOPROPE_CALL(name, op, ...) \
    toprope::VectorCall { #name, site, toprope::abi::VectorOp::op, __VA_ARGS__ }
#define TOPROPE_PLAIN_CALL(name, op) TOPROPE_CALL(name, op, toprope::default_options<T>(toprope::abi::VectorOp::op))

namespace AscendC {

#define TOPROPE_UNARY(name, types, formula)                                                                          \
    template <class T, bool isSetMask = true>                                                                        \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, TOPROPE_SITE) {    \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                    \
        toprope::issue_unary(TOPROPE_PLAIN_CALL(name, name), toprope::first<isSetMask>(count), dst, src);            \
    }                                                                                                                \
    template <class T, bool isSetMask = true>                                                                        \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Mask mask,               \
                             toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {             \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                    \
        toprope::issue_unary(TOPROPE_PLAIN_CALL(name, name), mask.extent<T, isSetMask>(repeats), dst, src, strides); \
    }
TOPROPE_UNARY_OPS(TOPROPE_UNARY)
#undef TOPROPE_UNARY

#define TOPROPE_BINARY_AS(name, op, types)                                                                       \
    template <class T, bool isSetMask = true>                                                                    \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
                             int32_t count, TOPROPE_SITE) {                                                      \
        TOPROPE_REQUIRE_OP(name, op, T, types);                                                                  \
        toprope::issue_binary(TOPROPE_PLAIN_CALL(name, op), toprope::first<isSetMask>(count), dst, src0, src1);  \
    }                                                                                                            \
    template <class T, bool isSetMask = true>                                                                    \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,  \
                             toprope::Mask mask, toprope::Repeats repeats, const BinaryRepeatParams& strides,    \
                             TOPROPE_SITE) {                                                                     \
        TOPROPE_REQUIRE_OP(name, op, T, types);                                                                  \
        toprope::issue_binary(TOPROPE_PLAIN_CALL(name, op), mask.extent<T, isSetMask>(repeats), dst, src0, src1, \
                              strides);                                                                          \
    }
#define TOPROPE_BINARY(name, types, formula) TOPROPE_BINARY_AS(name, name, types)
TOPROPE_BINARY_OPS(TOPROPE_BINARY)
TOPROPE_BINARY_AS(FusedMulAddRelu, MulAddRelu, Floats)
#undef TOPROPE_BINARY
#undef TOPROPE_BINARY_AS

#if !TOPROPE_DECLARES(WideTypes)
// Documented: given 32-bit tensors, the count form works on 16-bit halves, and counts those.
#define TOPROPE_ON_HALVES(name, T)                                                                                \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,   \
                             int32_t count, TOPROPE_SITE) {                                                       \
        name(dst.ReinterpretCast<uint16_t>(), src0.ReinterpretCast<uint16_t>(), src1.ReinterpretCast<uint16_t>(), \
             count, site);                                                                                        \
    }
TOPROPE_ON_HALVES(And, int32_t)
TOPROPE_ON_HALVES(And, uint32_t)
TOPROPE_ON_HALVES(Or, int32_t)
TOPROPE_ON_HALVES(Or, uint32_t)
#undef TOPROPE_ON_HALVES
#endif

#define TOPROPE_WITH_SCALAR(name, types, formula)                                                                      \
    template <class T, bool isSetMask = true>                                                                          \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                     \
                             toprope::ExactlyUnlessFlexible<T> scalar, int32_t count, TOPROPE_SITE) {                  \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                      \
        toprope::issue_unary(TOPROPE_CALL(name, name, {}, toprope::to_bits(scalar)), toprope::first<isSetMask>(count), \
                             dst, src);                                                                                \
    }                                                                                                                  \
    template <class T, bool isSetMask = true>                                                                          \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                     \
                             toprope::ExactlyUnlessFlexible<T> scalar, toprope::Mask mask, toprope::Repeats repeats,   \
                             const UnaryRepeatParams& strides, TOPROPE_SITE) {                                         \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                      \
        toprope::issue_unary(TOPROPE_CALL(name, name, {}, toprope::to_bits(scalar)),                                   \
                             mask.extent<T, isSetMask>(repeats), dst, src, strides);                                   \
    }
TOPROPE_SCALAR_OPS(TOPROPE_WITH_SCALAR)
#undef TOPROPE_WITH_SCALAR

template <class T, bool isSetMask = true>
TOPROPE_INLINE void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Exactly<T> bits,
                               toprope::Mask mask, toprope::Repeats repeats, const UnaryRepeatParams& strides,
                               bool roundEn, TOPROPE_SITE) {
    TOPROPE_REQUIRE(ShiftRight, T, Integers);
    toprope::issue_unary(
        TOPROPE_CALL(ShiftRight, ShiftRight, TOPROPE_OPTION(RoundsShift, roundEn), toprope::to_bits(bits)),
        mask.extent<T, isSetMask>(repeats), dst, src, strides);
}

#define TOPROPE_MIXED_BINARY(name, allowed, description)                                                              \
    template <class T, class U, bool isSetMask = true>                                                                \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,       \
                             int32_t count, TOPROPE_SITE) {                                                           \
        static_assert(toprope::allowed<T, U>, #name " does not take these types: on this chip it goes " description); \
        toprope::issue_binary(TOPROPE_CALL(name, name, {}), toprope::first<isSetMask>(count), dst, src0, src1);       \
    }                                                                                                                 \
    template <class T, class U, bool isSetMask = true>                                                                \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,       \
                             toprope::Mask mask, toprope::Repeats repeats, const BinaryRepeatParams& strides,         \
                             TOPROPE_SITE) {                                                                          \
        static_assert(toprope::allowed<T, U>, #name " does not take these types: on this chip it goes " description); \
        toprope::issue_binary(TOPROPE_CALL(name, name, {}), mask.extent<toprope::Wider<T, U>, isSetMask>(repeats),    \
                              dst, src0, src1, strides);                                                              \
    }
TOPROPE_MIXED_BINARY(MulAddDst, kAccumulatesProducts, "from half to half or float, and from float to float")
TOPROPE_MIXED_BINARY(AddReluCast, kNarrowsAfterRelu, "from half or int16_t to int8_t, and from float to half")
TOPROPE_MIXED_BINARY(SubReluCast, kNarrowsAfterRelu, "from half or int16_t to int8_t, and from float to half")
TOPROPE_MIXED_BINARY(MulCast, kNarrowsProduct, "from half to int8_t or uint8_t")
TOPROPE_MIXED_BINARY(AddDeqRelu, kDequantizes, "from int32_t to half")
#undef TOPROPE_MIXED_BINARY

template <class T, class U>
TOPROPE_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Exactly<U> scalar,
                         int32_t count, TOPROPE_SITE) {
    static_assert(toprope::kAccumulates<T, U>, "Axpy goes from half to half or float, and from float to float");
    toprope::issue_unary(TOPROPE_CALL(Axpy, Axpy, {}, toprope::to_bits(scalar)), toprope::first(count), dst, src);
}

template <class T, class U, bool isSetMask = true>
TOPROPE_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Exactly<U> scalar,
                         toprope::Mask mask, toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {
    static_assert(toprope::kAccumulates<T, U>, "Axpy goes from half to half or float, and from float to float");
    toprope::issue_unary(TOPROPE_CALL(Axpy, Axpy, {}, toprope::to_bits(scalar)), mask.extent<T, isSetMask>(repeats),
                         dst, src, strides);
}

// The rounding mode is checked when the call runs, since generic code names modes in branches that it never takes.
#define TOPROPE_REQUIRE_CAST(T, U)                                                           \
    static_assert(toprope::abi::cast_roundings(toprope::type_of<U>(), toprope::type_of<T>(), \
                                               toprope::kChip.has_wide_types) != 0,          \
                  "Cast does not convert between these types on this chip: go through half or float")

template <class T, class U>
TOPROPE_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count,
                         TOPROPE_SITE) {
    if constexpr (toprope::kIsComplex<T> && toprope::kIsComplex<U>) {
        Cast(dst.template ReinterpretCast<decltype(T::real)>(), src.template ReinterpretCast<decltype(U::real)>(), mode,
             2 * count, site);
    } else {
        TOPROPE_REQUIRE_CAST(T, U);
        toprope::issue_unary(TOPROPE_CALL(Cast, Cast, static_cast<toprope::abi::Rounding>(mode)), toprope::first(count),
                             dst, src);
    }
}

template <class T, class U, bool isSetMask = true>
TOPROPE_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, toprope::Mask mask,
                         toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CAST(T, U);
    toprope::issue_unary(TOPROPE_CALL(Cast, Cast, static_cast<toprope::abi::Rounding>(mode)),
                         mask.extent<toprope::Wider<T, U>, isSetMask>(repeats), dst, src, strides);
}
#undef TOPROPE_REQUIRE_CAST

#define TOPROPE_FILL(name, op, types)                                                                             \
    template <class T, bool isSetMask = true>                                                                     \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, toprope::Exactly<T> value, int32_t count, TOPROPE_SITE) { \
        TOPROPE_REQUIRE_OP(name, op, T, types);                                                                   \
        toprope::issue(TOPROPE_CALL(name, op, {}, toprope::to_bits(value)), toprope::first<isSetMask>(count),     \
                       toprope::operand(dst));                                                                    \
    }                                                                                                             \
    template <class T, bool isSetMask = true>                                                                     \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, toprope::Exactly<T> value, toprope::Mask mask,            \
                             toprope::Repeats repeats, toprope::Narrow<uint16_t> blockStride,                     \
                             toprope::Narrow<uint8_t> repeatStride, TOPROPE_SITE) {                               \
        TOPROPE_REQUIRE_OP(name, op, T, types);                                                                   \
        toprope::issue(TOPROPE_CALL(name, op, {}, toprope::to_bits(value)), mask.extent<T, isSetMask>(repeats),   \
                       toprope::operand(dst, blockStride, repeatStride));                                         \
    }
TOPROPE_FILL(Duplicate, Duplicate, Words)
TOPROPE_FILL(CreateVecIndex, Index, Numbers)
#undef TOPROPE_FILL

template <class T, bool isSetMask = true>
TOPROPE_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Mask mask,
                         toprope::Repeats repeats, const CopyRepeatParams& strides, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Copy, Copy, T, Words);
    toprope::issue(TOPROPE_CALL(Copy, Copy, {}), mask.extent<T, isSetMask>(repeats),
                   toprope::operand(dst, strides.dstStride, strides.dstRepeatSize),
                   toprope::operand(src, strides.srcStride, strides.srcRepeatSize));
}

#define TOPROPE_OPERATOR(symbol, op, types)                                                  \
    template <class T>                                                                       \
    TOPROPE_INLINE toprope::BinaryExpression<T, toprope::abi::VectorOp::op> operator symbol( \
        const LocalTensor<T>& left, toprope::Scalar<toprope::LocatedTensor<T>> right) {      \
        TOPROPE_REQUIRE_OP(op, op, T, types);                                                \
        return {"operator" #symbol, left, right.tensor, right.place};                        \
    }
TOPROPE_OPERATOR(+, Add, Numbers)
TOPROPE_OPERATOR(-, Sub, Numbers)
TOPROPE_OPERATOR(*, Mul, Numbers)
TOPROPE_OPERATOR(/, Div, Floats)
TOPROPE_OPERATOR(&, And, Bits16)
TOPROPE_OPERATOR(|, Or, Bits16)
#undef TOPROPE_OPERATOR

}  // namespace AscendC
