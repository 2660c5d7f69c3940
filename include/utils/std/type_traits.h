// AscendC::Std's type traits, which are the standard library's.
#pragma once

#include <cstddef>
#include <type_traits>

#include "toprope/language/numbers.h"

namespace AscendC::Std {

using std::bool_constant, std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type,
    std::integral_constant, std::true_type, std::void_t;

#define TOPROPE_TEST(name) using std::name, std::name##_v;
#define TOPROPE_CHANGE(name) using std::name, std::name##_t;
// clang-format off
TOPROPE_TEST(is_array) TOPROPE_TEST(is_base_of) TOPROPE_TEST(is_const) TOPROPE_TEST(is_convertible)
TOPROPE_TEST(is_integral) TOPROPE_TEST(is_pointer) TOPROPE_TEST(is_reference) TOPROPE_TEST(is_same)
TOPROPE_TEST(is_void)
TOPROPE_CHANGE(add_const) TOPROPE_CHANGE(add_cv) TOPROPE_CHANGE(add_lvalue_reference) TOPROPE_CHANGE(add_pointer)
TOPROPE_CHANGE(add_rvalue_reference) TOPROPE_CHANGE(add_volatile) TOPROPE_CHANGE(decay) TOPROPE_CHANGE(remove_const)
TOPROPE_CHANGE(remove_cv) TOPROPE_CHANGE(remove_pointer) TOPROPE_CHANGE(remove_reference)
TOPROPE_CHANGE(remove_volatile)
#undef TOPROPE_CHANGE
#undef TOPROPE_TEST

template <size_t value>
using Int = integral_constant<size_t, value>;
// clang-format on

template <class A, class B>
using IsSame = is_same<A, B>;

template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <class T, class... Candidates>
inline constexpr bool is_one_of_v = (is_same_v<T, Candidates> || ...);

// Assumed: the narrow floats count.
template <class T>
inline constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, half, bfloat16_t, float, double, long double>;

template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

}  // namespace AscendC::Std
