// Math on half and bfloat16_t, and on pairs of them. Each function works in a wider type and rounds once.
#pragma once

#include "toprope/simt/math.h"

namespace toprope::simt {

// Documented: the control register saturates arithmetic on half, and not on bfloat16_t.
template <class T>
T narrowed(float value) {
    return saturated(static_cast<T>(value), std::is_same_v<T, half> && state.saturates);
}

inline float fused(abi::Type type, float x, float y, float z) {
    return abi::simt::round_to(type, abi::simt::multiply_add(x, y, z), Rounding::Even);
}

inline float without_negatives(float x) { return x <= 0 ? 0 : x; }
inline bool is_unordered(float x, float y) { return __builtin_isunordered(x, y) != 0; }
inline float nan_or(float x, float y, float otherwise) { return is_unordered(x, y) ? __builtin_nanf("") : otherwise; }

}  // namespace toprope::simt

// `value` is of the floats x, y and z. The scalar forms are not templates, so that a number converts as in a call.
#define TOPROPE_UNARY(T, name, pair, value)       \
    inline T name(T a) {                          \
        const float x = a;                        \
        return toprope::simt::narrowed<T>(value); \
    }                                             \
    inline toprope::simt::Pair<T> pair(toprope::simt::Pair<T> a) { return {name(a.x), name(a.y)}; }
#define TOPROPE_BINARY(T, name, pair, value)                                                 \
    inline T name(T a, T b) {                                                                \
        using namespace toprope::simt;                                                       \
        const float x = a;                                                                   \
        const float y = b;                                                                   \
        return narrowed<T>(value);                                                           \
    }                                                                                        \
    inline toprope::simt::Pair<T> pair(toprope::simt::Pair<T> a, toprope::simt::Pair<T> b) { \
        return {name(a.x, b.x), name(a.y, b.y)};                                             \
    }
#define TOPROPE_TERNARY(T, name, pair, value)                                                                          \
    inline T name(T x, T y, T z) {                                                                                     \
        using namespace toprope::simt;                                                                                 \
        return narrowed<T>(value);                                                                                     \
    }                                                                                                                  \
    inline toprope::simt::Pair<T> pair(toprope::simt::Pair<T> a, toprope::simt::Pair<T> b, toprope::simt::Pair<T> c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                                                             \
    }
#define TOPROPE_COMPARISON(T, word, value)                                                            \
    inline bool __h##word(T a, T b) {                                                                 \
        const float x = a;                                                                            \
        const float y = b;                                                                            \
        return value;                                                                                 \
    }                                                                                                 \
    inline bool __hb##word##x2(toprope::simt::Pair<T> a, toprope::simt::Pair<T> b) {                  \
        return __h##word(a.x, b.x) && __h##word(a.y, b.y);                                            \
    }                                                                                                 \
    inline toprope::simt::Pair<T> __h##word##x2(toprope::simt::Pair<T> a, toprope::simt::Pair<T> b) { \
        return {static_cast<T>(__h##word(a.x, b.x)), static_cast<T>(__h##word(a.y, b.y))};            \
    }                                                                                                 \
    inline unsigned int __h##word##x2_mask(toprope::simt::Pair<T> a, toprope::simt::Pair<T> b) {      \
        return (__h##word(a.x, b.x) ? 0xFFFFU : 0) | (__h##word(a.y, b.y) ? 0xFFFF0000U : 0);         \
    }
// With a NaN the plain one is false, and the one that ends in `u` is true.
#define TOPROPE_COMPARISONS(T, word, symbol)                                        \
    TOPROPE_COMPARISON(T, word, (!toprope::simt::is_unordered(x, y) && x symbol y)) \
    TOPROPE_COMPARISON(T, word##u, (toprope::simt::is_unordered(x, y) || x symbol y))

#define TOPROPE_NARROW_MATH(T, kType)                                                                            \
    TOPROPE_UNARY(T, hceil, h2ceil, ceilf(x))                                                                    \
    TOPROPE_UNARY(T, hfloor, h2floor, floorf(x))                                                                 \
    TOPROPE_UNARY(T, hrint, h2rint, rintf(x))                                                                    \
    TOPROPE_UNARY(T, htrunc, h2trunc, truncf(x))                                                                 \
    TOPROPE_UNARY(T, hcos, h2cos, cosf(x))                                                                       \
    TOPROPE_UNARY(T, hsin, h2sin, sinf(x))                                                                       \
    TOPROPE_UNARY(T, htanh, h2tanh, tanhf(x))                                                                    \
    TOPROPE_UNARY(T, hexp, h2exp, expf(x))                                                                       \
    TOPROPE_UNARY(T, hexp2, h2exp2, exp2f(x))                                                                    \
    TOPROPE_UNARY(T, hexp10, h2exp10, exp10f(x))                                                                 \
    TOPROPE_UNARY(T, hlog, h2log, logf(x))                                                                       \
    TOPROPE_UNARY(T, hlog2, h2log2, log2f(x))                                                                    \
    TOPROPE_UNARY(T, hlog10, h2log10, log10f(x))                                                                 \
    TOPROPE_UNARY(T, hrcp, h2rcp, 1 / x)                                                                         \
    TOPROPE_UNARY(T, hsqrt, h2sqrt, sqrtf(x))                                                                    \
    TOPROPE_UNARY(T, hrsqrt, h2rsqrt, rsqrtf(x))                                                                 \
    TOPROPE_UNARY(T, __habs, __habsx2, fabsf(x))                                                                 \
    TOPROPE_UNARY(T, __hneg, __hnegx2, -x)                                                                       \
    TOPROPE_BINARY(T, __hadd, __haddx2, x + y)                                                                   \
    TOPROPE_BINARY(T, __hsub, __hsubx2, x - y)                                                                   \
    TOPROPE_BINARY(T, __hmul, __hmulx2, (x * y))                                                                 \
    TOPROPE_BINARY(T, __hdiv, __hdivx2, x / y)                                                                   \
    TOPROPE_BINARY(T, __hmax_nan, __hmaxx2_nan, nan_or(x, y, larger(x, y)))                                      \
    TOPROPE_BINARY(T, __hmin_nan, __hminx2_nan, nan_or(x, y, smaller(x, y)))                                     \
    TOPROPE_TERNARY(T, __hfma, __hfmax2, fused(toprope::abi::Type::kType, x, y, z))                              \
    TOPROPE_TERNARY(T, __hfma_relu, __hfmax2_relu, without_negatives(fused(toprope::abi::Type::kType, x, y, z))) \
    TOPROPE_COMPARISONS(T, eq, ==)                                                                               \
    TOPROPE_COMPARISONS(T, ne, !=)                                                                               \
    TOPROPE_COMPARISONS(T, lt, <)                                                                                \
    TOPROPE_COMPARISONS(T, le, <=)                                                                               \
    TOPROPE_COMPARISONS(T, gt, >)                                                                                \
    TOPROPE_COMPARISONS(T, ge, >=)                                                                               \
    inline T __hmax(T x, T y) { return toprope::simt::narrowed<T>(toprope::simt::larger(x, y)); }                \
    inline T __hmin(T x, T y) { return toprope::simt::narrowed<T>(toprope::simt::smaller(x, y)); }               \
    inline bool __hisnan(T x) { return __builtin_isnan(static_cast<float>(x)) != 0; }                            \
    inline bool __hisinf(T x) { return __builtin_isinf(static_cast<float>(x)) != 0; }
TOPROPE_NARROW_MATH(half, F16)
TOPROPE_NARROW_MATH(bfloat16_t, BF16)
#undef TOPROPE_NARROW_MATH
#undef TOPROPE_COMPARISONS
#undef TOPROPE_COMPARISON
#undef TOPROPE_TERNARY
#undef TOPROPE_BINARY
#undef TOPROPE_UNARY

// Documented: unlike __hmax and __hmin, these pass a NaN on.
template <class T>
toprope::simt::Pair<T> __hmaxx2(toprope::simt::Pair<T> x, toprope::simt::Pair<T> y) {
    return __hmaxx2_nan(x, y);
}

template <class T>
toprope::simt::Pair<T> __hminx2(toprope::simt::Pair<T> x, toprope::simt::Pair<T> y) {
    return __hminx2_nan(x, y);
}

template <class T>
toprope::simt::Pair<T> __isnanx2(toprope::simt::Pair<T> x) {
    return {static_cast<T>(__hisnan(x.x)), static_cast<T>(__hisnan(x.y))};
}

// x * y + z, as complex numbers.
template <class T>
toprope::simt::Pair<T> __hcmadd(toprope::simt::Pair<T> x, toprope::simt::Pair<T> y, toprope::simt::Pair<T> z) {
    return {__hfma(__hneg(x.y), y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))};
}
