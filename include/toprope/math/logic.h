// The high-level calls that test, choose and combine bits.
#pragma once

#include "toprope/math/forms.h"

namespace toprope::math {

template <class Result, class Source>
inline constexpr bool kIsLogical = std::is_same_v<Result, bool> && takes<Source>(kReals | kWholes);

template <class Result, class Source>
inline constexpr bool kIsVerdict = std::is_same_v<Result, bool> || std::is_same_v<Result, Source>;

// Of two tensors, the one at `scalar_index` stands for its first element.
template <int scalar_index, class T, class U, class S>
TOPROPE_INLINE void run_with_one(const abi::HighLevelCall& call, Exact operation, uint32_t count,
                                 const AscendC::LocalTensor<T>& dst, const U& left, const S& right) {
    static_assert(kIsTensor<U> || kIsTensor<S>, "LogicalAnds and LogicalOrs need a tensor as one of their sources");
    static_assert(scalar_index == 0 || scalar_index == 1, "scalarTensorIndex is 0 or 1");
    using Element = typename ElementOf<std::conditional_t<kIsTensor<U>, U, S>>::Element;
    static_assert(kIsLogical<T, Element>, "a logical call goes from numbers or bool to bool");
    abi::math::Elementwise record{count, given(dst), given_as<Element>(left), given_as<Element>(right)};
    if (kIsTensor<U> && kIsTensor<S>) (scalar_index == 0 ? record.x : record.y).form = Operand::Form::Element;
    abi::math::compute(call, operation, record);
}

}  // namespace toprope::math

namespace AscendC {

TOPROPE_RESERVED_CONFIG(BitwiseNot, BITWISE_NOT)
TOPROPE_RESERVED_CONFIG(LogicalNot, LOGICAL_NOT)
TOPROPE_RESERVED_CONFIG(Clamp, CLAMP)

// clang-format off
TOPROPE_COUNTED(Xor, (TOPROPE_REUSE), (TOPROPE_DST_SRC0_SRC1), src0,
    TOPROPE_REQUIRE(Xor, T, Bits16);
    run(call, Exact::BitwiseXor, count, dst, src0, src1))

TOPROPE_FORM(BitwiseNot, (TOPROPE_CONFIG(BitwiseNot, BITWISE_NOT), class T), (TOPROPE_DST_SRC, uint32_t count), {},
    TOPROPE_ONLY_3510(BitwiseNot, T);
    static_assert(takes<T>(kWholes) && !std::is_same_v<T, bool>, "BitwiseNot takes integers");
    run(call, Exact::BitwiseNot, count, dst, src))

TOPROPE_FORM(LogicalNot, (TOPROPE_CONFIG(LogicalNot, LOGICAL_NOT), class T, class U),
    (const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count), {},
    TOPROPE_ONLY_3510(LogicalNot, T);
    static_assert(kIsLogical<T, U>, "LogicalNot goes from numbers or bool to bool");
    run(call, Exact::LogicalNot, count, dst, src))

#define TOPROPE_BITWISE(name, constant)                                                                        \
    TOPROPE_RESERVED_CONFIG(name, constant)                                                                    \
    TOPROPE_FORM(name, (TOPROPE_CONFIG(name, constant), class T), (TOPROPE_DST_SRC0_SRC1, uint32_t count), {}, \
        TOPROPE_ONLY_3510(name, T);                                                                            \
        static_assert(takes<T>(kWholes), #name " takes integers");                                             \
        run(call, Exact::name, count, dst, src0, src1))
TOPROPE_BITWISE(BitwiseAnd, BITWISE_AND)
TOPROPE_BITWISE(BitwiseOr, BITWISE_OR)
TOPROPE_BITWISE(BitwiseXor, BITWISE_XOR)
#undef TOPROPE_BITWISE

#define TOPROPE_LOGICAL(name, constant)                                                                          \
    TOPROPE_RESERVED_CONFIG(name, constant)                                                                      \
    TOPROPE_FORM(name, (TOPROPE_CONFIG(name, constant), class T, class U),                                       \
        (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, uint32_t count), {}, \
        TOPROPE_ONLY_3510(name, T);                                                                              \
        static_assert(kIsLogical<T, U>, #name " goes from numbers or bool to bool");                             \
        run(call, Exact::name, count, dst, src0, src1))
TOPROPE_LOGICAL(LogicalAnd, LOGICAL_AND)
TOPROPE_LOGICAL(LogicalOr, LOGICAL_OR)
TOPROPE_LOGICAL(LogicalXor, LOGICAL_XOR)
#undef TOPROPE_LOGICAL

#define TOPROPE_LOGICAL_WITH_ONE(name, operation, constant)                            \
    struct name##Config {                                                              \
        bool isReuseSource;                                                            \
        int8_t scalarTensorIndex;                                                      \
    };                                                                                 \
    inline constexpr name##Config DEFAULT_##constant##_CONFIG = {false, 1};            \
    TOPROPE_FORM(name, (TOPROPE_CONFIG(name, constant), class T, class U, class S),    \
        (const LocalTensor<T>& dst, const U& src0, const S& src1, uint32_t count), {}, \
        TOPROPE_ONLY_3510(name, T);                                                    \
        run_with_one<config.scalarTensorIndex>(call, Exact::operation, count, dst, src0, src1))
TOPROPE_LOGICAL_WITH_ONE(LogicalAnds, LogicalAnd, LOGICAL_ANDS)
TOPROPE_LOGICAL_WITH_ONE(LogicalOrs, LogicalOr, LOGICAL_ORS)
#undef TOPROPE_LOGICAL_WITH_ONE

#define TOPROPE_CLASSIFY(name, constant)                                                                            \
    TOPROPE_RESERVED_CONFIG(name, constant)                                                                         \
    TOPROPE_BUFFERED(name, (TOPROPE_CONFIG(name, constant), class T, class U),                                      \
        (const LocalTensor<T>& dst, const LocalTensor<U>& src), (uint32_t count),                                   \
        TOPROPE_ONLY_3510(name, T);                                                                                 \
        static_assert(takes<U>(toprope::abi::kFloats) && kIsVerdict<T, U>,                                          \
                      #name " goes from half or float to that type or bool");                                       \
        run(call, Exact::name, count, dst, src))
TOPROPE_CLASSIFY(IsNan, IS_NAN)
TOPROPE_CLASSIFY(IsInf, IS_INF)
#undef TOPROPE_CLASSIFY

TOPROPE_FORM(IsFinite, (class T, class U), (const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count), {},
    TOPROPE_ONLY_3510(IsFinite, T);
    static_assert(takes<T>(kReals) && kIsVerdict<U, T>,
                  "IsFinite goes from half, bfloat16_t or float to that type or bool");
    run(call, Exact::IsFinite, count, dst, src))

TOPROPE_FORM(Clamp, (TOPROPE_CONFIG(Clamp, CLAMP), class T, class U, class S),
    (TOPROPE_DST_SRC, const U& least, const S& most, uint32_t count), {},
    TOPROPE_ONLY_3510(Clamp, T);
    static_assert(takes<T>(kReals | kWholes), "Clamp takes integers, half, bfloat16_t and float");
    compute(call, Exact::Clamp, {count, given(dst), given(src), given_as<T>(least), given_as<T>(most)}))

TOPROPE_FORM(Where, (class T, class U, class S, class V),
    (const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<V>& condition, uint32_t count), {},
    TOPROPE_ONLY_3510(Where, T);
    static_assert(takes<T>(kReals | kWholes) && std::is_same_v<V, bool>,
                  "Where chooses among numbers or bool, by a tensor of bool");
    compute(call, Exact::Where, {count, given(dst), given_as<T>(src0), given_as<T>(src1), given(condition)}))
// clang-format on

}  // namespace AscendC
