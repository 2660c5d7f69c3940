// Scalar helpers and the language's small standard library.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "toprope/language/builtins.h"

namespace AscendC {

namespace Std {
using std::bool_constant, std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type,
    std::integral_constant, std::true_type;
using std::forward, std::index_sequence, std::integer_sequence, std::make_index_sequence, std::move;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v, std::is_convertible, std::is_convertible_v,
    std::is_integral, std::is_integral_v, std::is_pointer, std::is_pointer_v, std::is_same, std::is_same_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t;
using toprope::scalar_builtins::abs, toprope::scalar_builtins::max, toprope::scalar_builtins::min,
    toprope::scalar_builtins::sqrt;

template <class T, class... Candidates>
inline constexpr bool is_one_of_v = (std::is_same_v<T, Candidates> || ...);
}  // namespace Std

template <class A, class B>
using IsSameType = std::is_same<A, B>;

template <bool condition, class A, class B>
using Conditional = std::conditional<condition, A, B>;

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
