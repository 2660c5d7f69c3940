// SIMT's short vectors, and arithmetic on its narrow floats.
#pragma once

#include <type_traits>

#include "toprope/language/numbers.h"
#include "toprope/language/small_floats.h"

// Documented: each is aligned to its size, and three elements take the room of four.
#define TOPROPE_VECTORS(name, T)                                          \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                    \
    struct alignas(4 * sizeof(T)) name##3 { T x, y, z; };                 \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };              \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
TOPROPE_VECTORS(char, signed char)
TOPROPE_VECTORS(uchar, unsigned char)
TOPROPE_VECTORS(short, short)
TOPROPE_VECTORS(ushort, unsigned short)
TOPROPE_VECTORS(int, int)
TOPROPE_VECTORS(uint, unsigned int)
TOPROPE_VECTORS(long, long)
TOPROPE_VECTORS(ulong, unsigned long)
TOPROPE_VECTORS(longlong, long long)
TOPROPE_VECTORS(ulonglong, unsigned long long)
TOPROPE_VECTORS(float, float)
#undef TOPROPE_VECTORS

using uint = unsigned int;

namespace toprope::simt {

template <class T>
struct alignas(2 * sizeof(T)) Pair {
    T x, y;
};

template <class T>
inline constexpr bool kIsNarrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <class T>
using IfNarrow = std::enable_if_t<kIsNarrow<T>, int>;
template <class T>
using IfBfloat16 = std::enable_if_t<std::is_same_v<T, bfloat16_t>, int>;

#define TOPROPE_PAIR_OPERATOR(symbol)                                            \
    template <class T, IfNarrow<T> = 0>                                          \
    constexpr Pair<T> operator symbol(Pair<T> a, Pair<T> b) {                    \
        return {static_cast<T>(a.x symbol b.x), static_cast<T>(a.y symbol b.y)}; \
    }                                                                            \
    template <class T, IfNarrow<T> = 0>                                          \
    constexpr Pair<T>& operator symbol##=(Pair<T>& a, Pair<T> b) {               \
        return a = a symbol b;                                                   \
    }
TOPROPE_PAIR_OPERATOR(+)
TOPROPE_PAIR_OPERATOR(-)
TOPROPE_PAIR_OPERATOR(*)
TOPROPE_PAIR_OPERATOR(/)
#undef TOPROPE_PAIR_OPERATOR

template <class T, IfNarrow<T> = 0>
constexpr Pair<T> operator-(Pair<T> a) {
    return {static_cast<T>(-a.x), static_cast<T>(-a.y)};
}

template <class T>
inline constexpr T kOne = T(1);
template <class T>
inline constexpr Pair<T> kOne<Pair<T>> = {T(1), T(1)};

template <class T>
inline constexpr bool kNeedsIncrement = std::is_same_v<T, bfloat16_t>;
template <class T>
inline constexpr bool kNeedsIncrement<Pair<T>> = kIsNarrow<T>;

}  // namespace toprope::simt

using half2 = toprope::simt::Pair<half>;
using bfloat16x2_t = toprope::simt::Pair<bfloat16_t>;
using float8_e4m3x2_t = toprope::simt::Pair<float8_e4m3_t>;
using float8_e5m2x2_t = toprope::simt::Pair<float8_e5m2_t>;
using hifloat8x2_t = toprope::simt::Pair<hifloat8_t>;

constexpr half2 make_half2(half x, half y) { return {x, y}; }
constexpr bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

// This chip computes in bfloat16_t, so each result is rounded to it. With another type, the arithmetic is float's.
#define TOPROPE_BFLOAT16_OPERATOR(symbol)                              \
    template <class T, toprope::simt::IfBfloat16<T> = 0>               \
    constexpr T operator symbol(T a, T b) {                            \
        return static_cast<float>(a) symbol static_cast<float>(b);     \
    }                                                                  \
    template <class T, class Other, toprope::simt::IfBfloat16<T> = 0>  \
    constexpr T& operator symbol##=(T & a, Other b) {                  \
        return a = static_cast<float>(a) symbol static_cast<float>(b); \
    }
TOPROPE_BFLOAT16_OPERATOR(+)
TOPROPE_BFLOAT16_OPERATOR(-)
TOPROPE_BFLOAT16_OPERATOR(*)
TOPROPE_BFLOAT16_OPERATOR(/)
#undef TOPROPE_BFLOAT16_OPERATOR

template <class T, toprope::simt::IfBfloat16<T> = 0>
constexpr T operator-(T a) {
    return -static_cast<float>(a);
}

#define TOPROPE_COUNTING_OPERATOR(symbol, step)                                      \
    template <class T, std::enable_if_t<toprope::simt::kNeedsIncrement<T>, int> = 0> \
    constexpr T& operator symbol(T & a) {                                            \
        return a step toprope::simt::kOne<T>;                                        \
    }                                                                                \
    template <class T, std::enable_if_t<toprope::simt::kNeedsIncrement<T>, int> = 0> \
    constexpr T operator symbol(T& a, int) {                                         \
        const T before = a;                                                          \
        symbol a;                                                                    \
        return before;                                                               \
    }
TOPROPE_COUNTING_OPERATOR(++, +=)
TOPROPE_COUNTING_OPERATOR(--, -=)
#undef TOPROPE_COUNTING_OPERATOR
