// The overloads that the elementwise high-level calls share, and how their arguments become operands.
#pragma once

#include "toprope/abi/math.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/language/addressable.h"

namespace toprope::math {

using abi::Type;
using abi::math::Exact;
using abi::math::Formula;
using abi::math::Operand;

// Whether the chip has the calls and types that came with dav-3510. A template, so that only a use is refused.
template <class>
inline constexpr bool kHasExtendedMath = kChip.has_extended_math;

inline constexpr abi::TypeSet kReals = abi::type_set(Type::F16, Type::BF16, Type::F32);
inline constexpr abi::TypeSet kWholes =
    abi::type_set(Type::I8, Type::U8, Type::I16, Type::U16, Type::I32, Type::U32, Type::I64, Type::U64);

// `extended` holds the types that only dav-3510 adds.
template <class T>
constexpr bool takes(abi::TypeSet everywhere, abi::TypeSet extended = 0) {
    return abi::contains(everywhere | (kHasExtendedMath<T> ? extended : 0), type_of<T>());
}

template <class T>
struct ElementOf {
    using Element = T;
    static constexpr bool kIsTensor = false;
};

template <class T>
struct ElementOf<AscendC::LocalTensor<T>> {
    using Element = T;
    static constexpr bool kIsTensor = true;
};

template <class T>
inline constexpr bool kIsTensor = ElementOf<T>::kIsTensor;

template <class T>
TOPROPE_INLINE Operand given(const T& value) {
    if constexpr (kIsTensor<T>)
        return {Operand::Form::Tensor, type_of<typename ElementOf<T>::Element>(), value.ref(), value.GetSize()};
    else
        return {Operand::Form::Scalar, type_of<T>(), {}, to_bits(value)};
}

// A tensor of T, or a scalar that converts to one.
template <class T, class Given>
TOPROPE_INLINE Operand given_as(const Given& value) {
    if constexpr (kIsTensor<Given>) {
        static_assert(std::is_same_v<Given, AscendC::LocalTensor<T>>, "this call's tensors must have one type");
        return given(value);
    } else {
        return given(static_cast<T>(value));
    }
}

template <class Operation, class... Operands>
TOPROPE_INLINE void run(const abi::HighLevelCall& call, Operation operation, uint32_t count,
                        const Operands&... operands) {
    abi::math::compute(call, operation, {count, given(operands)...});
}

template <class... Operands>
TOPROPE_INLINE void run_with(float parameter, const abi::HighLevelCall& call, Formula formula, uint32_t count,
                             const Operands&... operands) {
    abi::math::Elementwise record{count, given(operands)...};
    record.parameter = parameter;
    abi::math::compute(call, formula, record);
}

template <class T>
TOPROPE_INLINE void run_reusing(bool may_spend_source, const abi::HighLevelCall& call, Formula formula, uint32_t count,
                                const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                float parameter = 0) {
    abi::math::compute(call, formula, {count, given(dst), given(src), {}, {}, parameter, may_spend_source});
}

}  // namespace toprope::math

#define TOPROPE_ONLY_3510(name, T) \
    static_assert(toprope::math::kHasExtendedMath<T>, #name " does not exist on this chip: it needs dav-3510")

// `head`, `before` and `after` are lists in parentheses: the template's parameters, and the function's on either side
// of sharedTmpBuffer. The rest is the body, which sees the user's `call`.
#define TOPROPE_LIST(...) __VA_ARGS__
#define TOPROPE_FORM(name, head, parameters, temporary, ...)            \
    template <TOPROPE_LIST head>                                        \
    TOPROPE_INLINE void name(TOPROPE_LIST parameters, TOPROPE_SITE) {   \
        using namespace toprope::math;                                  \
        const toprope::abi::HighLevelCall call{#name, site, temporary}; \
        __VA_ARGS__;                                                    \
    }

// With sharedTmpBuffer and without.
#define TOPROPE_BUFFERED(name, head, before, after, ...)                                                             \
    TOPROPE_FORM(name, head, (TOPROPE_LIST before, const LocalTensor<uint8_t>& sharedTmpBuffer, TOPROPE_LIST after), \
                 toprope::any(sharedTmpBuffer), __VA_ARGS__)                                                         \
    TOPROPE_FORM(name, head, (TOPROPE_LIST before, TOPROPE_LIST after), {}, __VA_ARGS__)

#define TOPROPE_BUFFERED_LAST(name, head, before, ...)                                           \
    TOPROPE_FORM(name, head, (TOPROPE_LIST before, const LocalTensor<uint8_t>& sharedTmpBuffer), \
                 toprope::any(sharedTmpBuffer), __VA_ARGS__)                                     \
    TOPROPE_FORM(name, head, before, {}, __VA_ARGS__)

// Those two with a count, and without, when the call covers all of the tensor `whole`.
#define TOPROPE_COUNTED(name, head, before, whole, ...)                 \
    TOPROPE_BUFFERED(name, head, before, (uint32_t count), __VA_ARGS__) \
    TOPROPE_BUFFERED_LAST(name, head, before, const uint32_t count = whole.GetSize(); __VA_ARGS__)

#define TOPROPE_REUSE class T, bool isReuseSource = false
#define TOPROPE_DST_SRC const LocalTensor<T>&dst, const LocalTensor<T>&src
#define TOPROPE_DST_SRC0_SRC1 const LocalTensor<T>&dst, const LocalTensor<T>&src0, const LocalTensor<T>&src1

#define TOPROPE_UNARY_FORMULA(name, ...)                                                           \
    TOPROPE_COUNTED(name, (__VA_ARGS__), (TOPROPE_DST_SRC), src, TOPROPE_REQUIRE(name, T, Floats); \
                    run_reusing(isReuseSource, call, Formula::name, count, dst, src))              \
    TOPROPE_ADDRESSABLE(name)

// The calls of dav-3510 take a configuration with nothing in it but a reserved flag.
#define TOPROPE_RESERVED_CONFIG(name, constant) \
    struct name##Config {                       \
        bool isReuseSource;                     \
    };                                          \
    inline constexpr name##Config DEFAULT_##constant##_CONFIG = {false};
#define TOPROPE_CONFIG(name, constant) const name##Config& config = DEFAULT_##constant##_CONFIG
