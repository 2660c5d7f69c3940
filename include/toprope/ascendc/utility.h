// Scalar helpers.
#pragma once

#include <type_traits>
#include <utility>

#include "toprope/language/builtins.h"
#include "utils/std/algorithm.h"
#include "utils/std/cmath.h"
#include "utils/std/tuple.h"
#include "utils/std/type_traits.h"
#include "utils/std/utility.h"

namespace AscendC {

template <class A, class B>
using IsSameType = std::is_same<A, B>;

template <bool condition, class A, class B>
using Conditional = std::conditional<condition, A, B>;

template <class T, class... Candidates>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Candidates...>;
}

// A zero divisor gives zero.
constexpr int32_t CeilDivision(int32_t value, int32_t divisor) {
    return divisor == 0 ? 0 : static_cast<int32_t>((int64_t{value} + divisor - 1) / divisor);
}

constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) {
    return divisor == 0 ? 0 : static_cast<uint32_t>((uint64_t{value} + divisor - 1) / divisor);
}

constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) { return DivCeil(value, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }

constexpr float ToFloat(bfloat16_t value) { return value; }
constexpr bfloat16_t ToBfloat16(float value) { return value; }

}  // namespace AscendC
