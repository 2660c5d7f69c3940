// The extreme values of the element types, as scalars and as fills.
#pragma once

#include <limits>

#include "toprope/ascendc/elementwise.h"

namespace AscendC {

template <class T>
class NumericLimits {
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
    static constexpr uint32_t kSign = 1U << (sizeof(Bits) * 8 - 1);
    static constexpr uint32_t kLeastNormal = 1U << (std::is_same_v<T, float> ? 23 : std::is_same_v<T, half> ? 10 : 7);
    static constexpr uint32_t kInfinity = kSign - kLeastNormal;

    static constexpr T float_of(uint32_t bits) {
        static_assert(!std::is_integral_v<T> && sizeof(T) == sizeof(Bits),
                      "only half, bfloat16_t and float have this value");
        return __builtin_bit_cast(T, static_cast<Bits>(bits));
    }

    template <bool kIsLargest>
    static constexpr T extreme(uint32_t bits_of_float) {
        if constexpr (std::is_integral_v<T>)
            return kIsLargest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
        else
            return float_of(bits_of_float);
    }

public:
#define TOPROPE_LIMIT(name, value)                                                                         \
    static constexpr T name() { return value; }                                                            \
    static void name(const LocalTensor<T>& dst, uint32_t count, TOPROPE_SITE) {                            \
        toprope::issue(TOPROPE_CALL(name, Duplicate, {}, toprope::to_bits(name())), toprope::first(count), \
                       toprope::operand(dst));                                                             \
    }
    TOPROPE_LIMIT(Max, extreme<true>(kInfinity - 1))
    TOPROPE_LIMIT(Min, extreme<false>(kLeastNormal))
    TOPROPE_LIMIT(Lowest, extreme<false>(kSign | (kInfinity - 1)))
    TOPROPE_LIMIT(Infinity, float_of(kInfinity))
    TOPROPE_LIMIT(NegativeInfinity, float_of(kSign | kInfinity))
    TOPROPE_LIMIT(QuietNaN, float_of(kInfinity | kLeastNormal / 2))
    TOPROPE_LIMIT(SignalingNaN, float_of(kInfinity | kLeastNormal / 4))
    TOPROPE_LIMIT(DeNormMin, float_of(1))
#undef TOPROPE_LIMIT
};

}  // namespace AscendC
