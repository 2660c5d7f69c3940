// The calls on tensors that only Ascend950 has, which carries them out in its registers.
#pragma once

#include "toprope/abi/by_registers.h"
#include "toprope/ascendc/elementwise.h"
#include "toprope/reg/types.h"

namespace toprope {

template <class T>
TOPROPE_INLINE void issue_pair(const char* name, Site site, abi::PairInstruction::Op op,
                               const AscendC::LocalTensor<T>& dst0, const AscendC::LocalTensor<T>& dst1,
                               const AscendC::LocalTensor<T>& src0, const AscendC::LocalTensor<T>& src1,
                               int64_t count) {
    static_assert(abi::bits_of(type_of<T>()) >= 8, "the elements must be numbers of at least 8 bits");
    abi::execute(
        abi::PairInstruction{name, site, op, type_of<T>(), {dst0.ref(), dst1.ref()}, {src0.ref(), src1.ref()}, count});
}

}  // namespace toprope

namespace AscendC {

using RsqrtAlgo = SqrtAlgo;
using ReciprocalAlgo = ExpAlgo;

// Every algorithm gives the correctly rounded result here. They differ only in what becomes of subnormal numbers.
#define TOPROPE_CONFIG(name, NAME, Mode)                                                                  \
    struct name##Config {                                                                                 \
        name##Algo algo = name##Algo::INTRINSIC;                                                          \
        template <class T>                                                                                \
        constexpr toprope::abi::VectorOptions options() const {                                           \
            Reg::Mode chosen;                                                                             \
            chosen.algo = algo;                                                                           \
            return chosen.keeps_subnormals() ? toprope::abi::VectorOptions()                              \
                                             : toprope::default_options<T>(toprope::abi::VectorOp::name); \
        }                                                                                                 \
    };                                                                                                    \
    inline constexpr name##Config DEFAULT_##NAME##_CONFIG{};

#define TOPROPE_CONFIGURED(name, NAME, Mode)                                                                         \
    TOPROPE_CONFIG(name, NAME, Mode)                                                                                 \
    template <class T, const name##Config& config>                                                                   \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, TOPROPE_SITE) {    \
        TOPROPE_REQUIRE_OP(name, name, T, Floats);                                                                   \
        toprope::issue_unary(TOPROPE_CALL(name, name, config.options<T>()), toprope::first(count), dst, src);        \
    }                                                                                                                \
    template <class T, bool isSetMask, const name##Config& config>                                                   \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Mask mask,               \
                             toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {             \
        TOPROPE_REQUIRE_OP(name, name, T, Floats);                                                                   \
        toprope::issue_unary(TOPROPE_CALL(name, name, config.options<T>()), mask.extent<T, isSetMask>(repeats), dst, \
                             src, strides);                                                                          \
    }
TOPROPE_CONFIGURED(Exp, EXP, ExpSpecificMode)
TOPROPE_CONFIGURED(Ln, LN, LnSpecificMode)
TOPROPE_CONFIGURED(Sqrt, SQRT, SqrtSpecificMode)
TOPROPE_CONFIGURED(Rsqrt, RSQRT, SqrtSpecificMode)
TOPROPE_CONFIGURED(Reciprocal, RECIPROCAL, ExpSpecificMode)
TOPROPE_CONFIG(Div, DIV, DivSpecificMode)
#undef TOPROPE_CONFIGURED
#undef TOPROPE_CONFIG

template <class T, const DivConfig& config>
TOPROPE_INLINE void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                        int32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Div, Div, T, Floats);
    toprope::issue_binary(TOPROPE_CALL(Div, Div, config.options<T>()), toprope::first(count), dst, src0, src1);
}

template <class T, bool isSetMask, const DivConfig& config>
TOPROPE_INLINE void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                        toprope::Mask mask, toprope::Repeats repeats, const BinaryRepeatParams& strides, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Div, Div, T, Floats);
    toprope::issue_binary(TOPROPE_CALL(Div, Div, config.options<T>()), mask.extent<T, isSetMask>(repeats), dst, src0,
                          src1, strides);
}

template <class T>
TOPROPE_INLINE void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Neg, Neg, T, Numbers);
    toprope::issue_unary(TOPROPE_CALL(Neg, Neg, {}), toprope::first(count), dst, src);
}

template <class T, class U, std::enable_if_t<std::is_same_v<Complex<T>, U>, int> = 0>
TOPROPE_INLINE void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, int32_t count, TOPROPE_SITE) {
    toprope::issue_unary(TOPROPE_CALL(Abs, Abs, {}), toprope::first(count), dst, src);
}

template <class T, RoundMode mode>
TOPROPE_INLINE void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Truncate, Truncate, T, Floats);
    static_assert(mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_TRUNC,
                  "Truncate takes CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND or CAST_TRUNC");
    toprope::issue_unary(TOPROPE_CALL(Truncate, Truncate, static_cast<toprope::abi::Rounding>(mode)),
                         toprope::first(count), dst, src);
}

#define TOPROPE_BINARY(name, op, allowed, description)                                                          \
    template <class T, class U>                                                                                 \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
                             uint32_t count, TOPROPE_SITE) {                                                    \
        TOPROPE_REQUIRE_OP(name, op, U, Floats);                                                                \
        static_assert(std::is_same_v<T, allowed>, #name " gives " description);                                 \
        toprope::issue_binary(TOPROPE_CALL(name, op, {}), toprope::first(count), dst, src0, src1);              \
    }
TOPROPE_BINARY(Prelu, Prelu, U, "its sources' type")
TOPROPE_BINARY(AbsSub, AbsSub, U, "its sources' type")
TOPROPE_BINARY(FusedAbsSub, AbsSub, U, "its sources' type")
TOPROPE_BINARY(ExpSub, ExpSub, float, "float")
TOPROPE_BINARY(FusedExpSub, ExpSub, float, "float")
#undef TOPROPE_BINARY

#define TOPROPE_SHIFT(name)                                                                                       \
    template <class T, class U>                                                                                   \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& amounts, \
                             int32_t count, TOPROPE_SITE) {                                                       \
        TOPROPE_REQUIRE_OP(name, name, T, Integers);                                                              \
        static_assert(std::is_same_v<U, std::make_signed_t<T>>,                                                   \
                      #name "'s amounts are signed integers as wide as its elements");                            \
        toprope::issue(TOPROPE_CALL(name, name, {}), toprope::first(count), toprope::operand(dst),                \
                       toprope::operand(src), toprope::operand(amounts));                                         \
    }
TOPROPE_SHIFT(ShiftLeft)
TOPROPE_SHIFT(ShiftRight)
#undef TOPROPE_SHIFT

template <class T>
TOPROPE_INLINE void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, TOPROPE_SITE) {
    const uint64_t bits = toprope::abi::element_as_scalar("Duplicate", src.ref(), sizeof(T), site);
    Duplicate(dst, toprope::from_bits<PrimT<T>>(bits), count, site);
}

template <class T, bool isSetMask = true>
TOPROPE_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Copy, Copy, T, Words);
    toprope::issue_unary(TOPROPE_CALL(Copy, Copy, {}), toprope::first<isSetMask>(count), dst, src);
}

template <class T>
TOPROPE_INLINE void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0,
                         const LocalTensor<T>& src1, uint32_t count, TOPROPE_SITE) {
    static_assert(std::is_integral_v<T> && sizeof(T) == 4, "Mull takes int32_t and uint32_t");
    toprope::issue_pair("Mull", site, toprope::abi::PairInstruction::Op::MulWide, low, high, src0, src1, count);
}

template <class T>
TOPROPE_INLINE void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                               const LocalTensor<T>& src1, int32_t count, TOPROPE_SITE) {
    toprope::issue_pair("Interleave", site, toprope::abi::PairInstruction::Op::Interleave, dst0, dst1, src0, src1,
                        count);
}

template <class T>
TOPROPE_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                                 const LocalTensor<T>& src1, int32_t count, TOPROPE_SITE) {
    toprope::issue_pair("DeInterleave", site, toprope::abi::PairInstruction::Op::Deinterleave, dst0, dst1, src0, src1,
                        count);
}

template <class T>
TOPROPE_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                                 int32_t srcCount, TOPROPE_SITE) {
    if (srcCount < 0 || srcCount % 2 != 0) toprope::abi::refuse("DeInterleave's srcCount must be even", site);
    DeInterleave(dst0, dst1, src, src[srcCount / 2], srcCount / 2, site);
}

}  // namespace AscendC
