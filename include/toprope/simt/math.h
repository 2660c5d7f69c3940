// Math on floats and integers. Where the C library has the function, it is the C library's.
#pragma once

#include "toprope/simt/language.h"

namespace toprope::simt {
using FloatFunction = float(float) noexcept;
}

// Declared here, as <math.h> would cost more to parse than all the rest of SIMT.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
toprope::simt::FloatFunction acosf, acoshf, asinf, asinhf, atanf, atanhf, cbrtf, ceilf, cosf, coshf, erfcf, erff,
    exp10f, exp2f, expf, expm1f, fabsf, floorf, j0f, j1f, lgammaf, log10f, log1pf, log2f, logbf, logf, nearbyintf,
    rintf, roundf, sinf, sinhf, sqrtf, tanf, tanhf, tgammaf, truncf, y0f, y1f;
float atan2f(float, float) noexcept;
float copysignf(float, float) noexcept;
float fdimf(float, float) noexcept;
float fmaf(float, float, float) noexcept;
float fmaxf(float, float) noexcept;
float fminf(float, float) noexcept;
float fmodf(float, float) noexcept;
float frexpf(float, int*) noexcept;
float hypotf(float, float) noexcept;
int ilogbf(float) noexcept;
float ldexpf(float, int) noexcept;
float modff(float, float*) noexcept;
float nextafterf(float, float) noexcept;
float powf(float, float) noexcept;
float remainderf(float, float) noexcept;
float remquof(float, float, int*) noexcept;
float scalblnf(float, long) noexcept;
float scalbnf(float, int) noexcept;
void sincosf(float, float*, float*) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
// NOLINTEND(readability-redundant-declaration)

namespace toprope::simt {

using abi::simt::evaluate;
using abi::simt::Special;

inline constexpr double kSqrtTwo = 1.4142135623730951;

// Documented: an infinity outweighs a NaN, and a count below one stands for one.
inline double norm(int count, const float* values) {
    double sum = 0;
    for (int i = 0; i == 0 || i < count; ++i) {
        if (__builtin_isinf(values[i])) return __builtin_inf();
        sum += static_cast<double>(values[i]) * values[i];
    }
    return __builtin_sqrt(sum);
}

template <class... Floats>
double norm_of(Floats... values) {
    const float all[] = {values...};
    return norm(sizeof...(values), all);
}

inline float flushed(float x) { return __builtin_fabsf(x) < 0x1p-126F ? __builtin_copysignf(0, x) : x; }

template <class T>
constexpr T reversed_bits(T x) {
    T result = 0;
    for (size_t bit = 0; bit < 8 * sizeof x; ++bit, x >>= 1U) result = result << 1U | (x & 1U);
    return result;
}

// Templates in a namespace of their own, so that the C library's and the user's functions of these names win.
namespace math {

#define TOPROPE_DOUBLE_MATH(name, parameters, value) \
    template <class = void>                          \
    float name parameters {                          \
        return static_cast<float>(value);            \
    }
TOPROPE_DOUBLE_MATH(sinpif, (float x), evaluate(Special::SinPi, x))
TOPROPE_DOUBLE_MATH(cospif, (float x), evaluate(Special::CosPi, x))
TOPROPE_DOUBLE_MATH(tanpif, (float x), evaluate(Special::TanPi, x))
TOPROPE_DOUBLE_MATH(erfinvf, (float x), evaluate(Special::ErfInverse, x))
TOPROPE_DOUBLE_MATH(erfcinvf, (float x), evaluate(Special::ErfcInverse, x))
TOPROPE_DOUBLE_MATH(erfcxf, (float x), evaluate(Special::ScaledErfc, x))
TOPROPE_DOUBLE_MATH(cyl_bessel_i0f, (float x), evaluate(Special::BesselI0, x))
TOPROPE_DOUBLE_MATH(cyl_bessel_i1f, (float x), evaluate(Special::BesselI1, x))
TOPROPE_DOUBLE_MATH(normcdff, (float x), __builtin_erfc(-x / kSqrtTwo) / 2)
TOPROPE_DOUBLE_MATH(normcdfinvf, (float x), 0 - kSqrtTwo * evaluate(Special::ErfcInverse, 2.0 * x))
TOPROPE_DOUBLE_MATH(rsqrtf, (float x), 1 / __builtin_sqrt(x))
TOPROPE_DOUBLE_MATH(rcbrtf, (float x), 1 / __builtin_cbrt(x))
TOPROPE_DOUBLE_MATH(rhypotf, (float x, float y), 1 / norm_of(x, y))
TOPROPE_DOUBLE_MATH(norm3df, (float a, float b, float c), norm_of(a, b, c))
TOPROPE_DOUBLE_MATH(rnorm3df, (float a, float b, float c), 1 / norm_of(a, b, c))
TOPROPE_DOUBLE_MATH(norm4df, (float a, float b, float c, float d), norm_of(a, b, c, d))
TOPROPE_DOUBLE_MATH(rnorm4df, (float a, float b, float c, float d), 1 / norm_of(a, b, c, d))
TOPROPE_DOUBLE_MATH(normf, (int count, const float* values), norm(count, values))
TOPROPE_DOUBLE_MATH(rnormf, (int count, const float* values), 1 / norm(count, values))
// Documented: these two flush subnormal numbers to zero.
TOPROPE_DOUBLE_MATH(__fdividef, (float x, float y), flushed(flushed(x) / flushed(y)))
TOPROPE_DOUBLE_MATH(fdividef, (float x, float y), __fdividef(x, y))
TOPROPE_DOUBLE_MATH(__saturatef, (float x), (x > 0 ? smaller(x, 1.0F) : 0))
#undef TOPROPE_DOUBLE_MATH

template <class = void>
void sincospif(float x, float* sine, float* cosine) {
    *sine = sinpif(x);
    *cosine = cospif(x);
}

#define TOPROPE_CLASSIFIER(Result, name)                                       \
    template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0> \
    constexpr Result name(T x) {                                               \
        return __builtin_##name(x) != 0;                                       \
    }
TOPROPE_CLASSIFIER(bool, isfinite)
TOPROPE_CLASSIFIER(bool, isinf)
TOPROPE_CLASSIFIER(bool, isnan)
TOPROPE_CLASSIFIER(int, signbit)
#undef TOPROPE_CLASSIFIER

#define TOPROPE_INTEGER_MATH(Result, name, T, value) \
    template <class = void>                          \
    constexpr Result name(T x, T y) {                \
        return static_cast<Result>(value);           \
    }
TOPROPE_INTEGER_MATH(long long, llmax, long long, max(x, y))
TOPROPE_INTEGER_MATH(long long, llmin, long long, min(x, y))
TOPROPE_INTEGER_MATH(unsigned long long, ullmax, unsigned long long, max(x, y))
TOPROPE_INTEGER_MATH(unsigned long long, ullmin, unsigned long long, min(x, y))
TOPROPE_INTEGER_MATH(unsigned int, umax, unsigned int, max(x, y))
TOPROPE_INTEGER_MATH(unsigned int, umin, unsigned int, min(x, y))
TOPROPE_INTEGER_MATH(int, __hadd, int, (int64_t{x} + y) >> 1)
TOPROPE_INTEGER_MATH(int, __rhadd, int, (int64_t{x} + y + 1) >> 1)
TOPROPE_INTEGER_MATH(unsigned int, __uhadd, unsigned int, (uint64_t{x} + y) >> 1U)
TOPROPE_INTEGER_MATH(unsigned int, __urhadd, unsigned int, (uint64_t{x} + y + 1) >> 1U)
// Assumed: the 24 bits are a signed number.
TOPROPE_INTEGER_MATH(int, __mul24, int,
                     (int64_t{(x & 0xFFFFFF) ^ 0x800000} - 0x800000) * (((y & 0xFFFFFF) ^ 0x800000) - 0x800000))
TOPROPE_INTEGER_MATH(unsigned int, __umul24, unsigned int, (x & 0xFFFFFFU) * (y & 0xFFFFFFU))
TOPROPE_INTEGER_MATH(int, __mulhi, int, (int64_t{x} * y) >> 32)
TOPROPE_INTEGER_MATH(unsigned int, __umulhi, unsigned int, (uint64_t{x} * y) >> 32U)
TOPROPE_INTEGER_MATH(long long, __mul64hi, long long, (__int128_t{x} * y) >> 64)
TOPROPE_INTEGER_MATH(unsigned long long, __umul64hi, unsigned long long, (__uint128_t{x} * y) >> 64U)
TOPROPE_INTEGER_MATH(long long, __mul_i32toi64, int, (int64_t{x} * y))
TOPROPE_INTEGER_MATH(unsigned long long, __mul_i32toi64, unsigned int, (uint64_t{x} * y))
#undef TOPROPE_INTEGER_MATH

// These four work on 32 bits, or on 64 if that is what they are given.
template <class T>
using Bits = std::make_unsigned_t<decltype(+T())>;

template <class T>
constexpr int __popc(T x) {
    return __builtin_popcountll(static_cast<Bits<T>>(x));
}

template <class T>
constexpr int __clz(T x) {
    constexpr int kBits = 8 * sizeof(Bits<T>);
    return x == 0 ? kBits : __builtin_clzll(static_cast<Bits<T>>(x)) - (64 - kBits);
}

template <class T>
constexpr int __ffs(T x) {
    return __builtin_ffsll(static_cast<long long>(static_cast<Bits<T>>(x)));
}

template <class T>
constexpr Bits<T> __brev(T x) {
    return reversed_bits(static_cast<Bits<T>>(x));
}

constexpr unsigned int __usad(unsigned int x, unsigned int y, unsigned int z) { return (x > y ? x - y : y - x) + z; }
constexpr unsigned int __sad(int x, int y, unsigned int z) {
    return static_cast<unsigned int>(x > y ? int64_t{x} - y : int64_t{y} - x) + z;
}

constexpr unsigned int __byte_perm(unsigned int x, unsigned int y, unsigned int selectors) {
    const uint64_t bytes = uint64_t{y} << 32U | x;
    unsigned int result = 0;
    for (unsigned int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selectors >> 4 * i & 7U) & 0xFFU) << 8 * i;
    return result;
}

}  // namespace math
}  // namespace toprope::simt

using namespace toprope::simt::math;  // NOLINT(google-global-names-in-headers): the names are global on the chip
