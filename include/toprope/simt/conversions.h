// Conversions between number types. A name is `__FROM2TO_ROUNDING`, and each is one call of simt::convert.
#pragma once

#include "toprope/simt/language.h"

namespace toprope::simt {

template <class To, Rounding kRounding, bool kAsksToSaturate = false>
Pair<To> convert(float2 value) {
    return {convert<To, kRounding, kAsksToSaturate>(value.x), convert<To, kRounding, kAsksToSaturate>(value.y)};
}

template <abi::Type kType, class From>
Pair<SmallFloat<kType>> to_small_floats(From value, Rounding rounding, bool asks_to_saturate) {
    const bool saturates = asks_to_saturate ? state.saturates_if_asked : state.saturates;
    Pair<SmallFloat<kType>> result;
    result.x.bits = abi::round_to_small_float(kType, static_cast<float>(value.x), rounding, saturates);
    result.y.bits = abi::round_to_small_float(kType, static_cast<float>(value.y), rounding, saturates);
    return result;
}

}  // namespace toprope::simt

// Templates, so that only those that are called cost a build any time.
#define TOPROPE_CONVERSION(name, To, From, rounding, saturates)                                \
    template <class Result = To>                                                               \
    auto name(From x) {                                                                        \
        return toprope::simt::convert<Result, toprope::abi::Rounding::rounding, saturates>(x); \
    }
#define TOPROPE_ROUNDINGS(name, suffix, To, From, saturates)          \
    TOPROPE_CONVERSION(name##_rn##suffix, To, From, Even, saturates)  \
    TOPROPE_CONVERSION(name##_rd##suffix, To, From, Floor, saturates) \
    TOPROPE_CONVERSION(name##_ru##suffix, To, From, Ceil, saturates)  \
    TOPROPE_CONVERSION(name##_rna##suffix, To, From, Away, saturates) \
    TOPROPE_CONVERSION(name##_rz##suffix, To, From, Trunc, saturates)
#define TOPROPE_PLAIN(name, To, From) TOPROPE_ROUNDINGS(name, , To, From, false)
#define TOPROPE_SATURATING(name, To, From) TOPROPE_ROUNDINGS(name, _sat, To, From, true)
#define TOPROPE_WITH_INTEGERS(word, T)                   \
    TOPROPE_PLAIN(__##word##2##word, T, T)               \
    TOPROPE_PLAIN(__##word##2int, int, T)                \
    TOPROPE_PLAIN(__##word##2uint, unsigned int, T)      \
    TOPROPE_PLAIN(__##word##2ll, long long, T)           \
    TOPROPE_PLAIN(__##word##2ull, unsigned long long, T) \
    TOPROPE_PLAIN(__int2##word, T, int)                  \
    TOPROPE_PLAIN(__uint2##word, T, unsigned int)        \
    TOPROPE_PLAIN(__ll2##word, T, long long)             \
    TOPROPE_PLAIN(__ull2##word, T, unsigned long long)

TOPROPE_WITH_INTEGERS(float, float)
TOPROPE_WITH_INTEGERS(half, half)
TOPROPE_WITH_INTEGERS(bfloat16, bfloat16_t)
TOPROPE_SATURATING(__int2half, half, int)
TOPROPE_SATURATING(__uint2half, half, unsigned int)
TOPROPE_PLAIN(__half2bfloat16, bfloat16_t, half)
TOPROPE_PLAIN(__bfloat162half, half, bfloat16_t)
TOPROPE_SATURATING(__bfloat162half, half, bfloat16_t)
TOPROPE_CONVERSION(__float2half_ro, half, float, Odd, false)
TOPROPE_CONVERSION(__float2half_ro_sat, half, float, Odd, true)
TOPROPE_CONVERSION(__float22half2_ro, half, float2, Odd, false)
TOPROPE_CONVERSION(__float22half2_ro_sat, half, float2, Odd, true)

#define TOPROPE_NARROW(word, T, T2)                                                             \
    TOPROPE_PLAIN(__float2##word, T, float)                                                     \
    TOPROPE_SATURATING(__float2##word, T, float)                                                \
    TOPROPE_PLAIN(__float22##word##2, T, float2)                                                \
    TOPROPE_SATURATING(__float22##word##2, T, float2)                                           \
    TOPROPE_CONVERSION(__float2##word, T, float, Even, false)                                   \
    inline T2 __floats2##word##2_rn(float x, float y) { return __float22##word##2_rn({x, y}); } \
    inline T2 __float2##word##2_rn(float x) { return __float22##word##2_rn({x, x}); }           \
    inline float __##word##2float(T x) { return x; }                                            \
    inline float2 __##word##22float2(T2 x) { return {x.x, x.y}; }                               \
    inline T2 __##word##2##word##2(T x) { return {x, x}; }                                      \
    inline T2 __halves2##word##2(T x, T y) { return {x, y}; }                                   \
    inline T __low2##word(T2 x) { return x.x; }                                                 \
    inline T __high2##word(T2 x) { return x.y; }                                                \
    inline T2 __low2##word##2(T2 x) { return {x.x, x.x}; }                                      \
    inline T2 __high2##word##2(T2 x) { return {x.y, x.y}; }                                     \
    inline T2 __lows2##word##2(T2 x, T2 y) { return {x.x, y.x}; }                               \
    inline T2 __highs2##word##2(T2 x, T2 y) { return {x.y, y.y}; }                              \
    inline T2 __lowhigh2highlow(T2 x) { return {x.y, x.x}; }                                    \
    inline float __low2float(T2 x) { return x.x; }                                              \
    inline float __high2float(T2 x) { return x.y; }                                             \
    inline T __ushort_as_##word(unsigned short x) { return __builtin_bit_cast(T, x); }
TOPROPE_NARROW(half, half, half2)
TOPROPE_NARROW(bfloat16, bfloat16_t, bfloat16x2_t)
#undef TOPROPE_NARROW
#undef TOPROPE_WITH_INTEGERS
#undef TOPROPE_SATURATING
#undef TOPROPE_PLAIN
#undef TOPROPE_ROUNDINGS
#undef TOPROPE_CONVERSION

constexpr int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
constexpr unsigned int __float_as_uint(float x) { return __builtin_bit_cast(unsigned int, x); }
constexpr float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
constexpr float __uint_as_float(unsigned int x) { return __builtin_bit_cast(float, x); }

#define TOPROPE_TO_HIFLOAT8(suffix, rounding, saturates)                                                     \
    inline hifloat8x2_t __float22hif82_##suffix(float2 x) {                                                  \
        return toprope::simt::to_small_floats<toprope::abi::Type::HiF8>(x, toprope::abi::Rounding::rounding, \
                                                                        saturates);                          \
    }                                                                                                        \
    inline hifloat8x2_t __half22hif82_##suffix(half2 x) { return __float22hif82_##suffix(__half22float2(x)); }
TOPROPE_TO_HIFLOAT8(rh, Hybrid, false)
TOPROPE_TO_HIFLOAT8(rh_sat, Hybrid, true)
TOPROPE_TO_HIFLOAT8(rna, Away, false)
TOPROPE_TO_HIFLOAT8(rna_sat, Away, true)
#undef TOPROPE_TO_HIFLOAT8

inline float2 __e4m3x22float2(float8_e4m3x2_t x) { return {x.x, x.y}; }
inline float2 __e5m2x22float2(float8_e5m2x2_t x) { return {x.x, x.y}; }
inline float2 __hif822float2(hifloat8x2_t x) { return {x.x, x.y}; }
inline half2 __hif822half2(hifloat8x2_t x) { return __float22half2_rn(__hif822float2(x)); }

using __asc_fp8x2_storage_t = unsigned short;
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };

inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 x, __asc_saturation_t saturation,
                                                       __asc_fp8_interpretation_t format) {
    namespace abi = toprope::abi;
    namespace simt = toprope::simt;
    const bool saturates = saturation == __ASC_SATFINITE;
    if (format == __ASC_E4M3)
        return __builtin_bit_cast(uint16_t,
                                  simt::to_small_floats<abi::Type::F8E4M3>(x, abi::Rounding::Even, saturates));
    return __builtin_bit_cast(uint16_t, simt::to_small_floats<abi::Type::F8E5M2>(x, abi::Rounding::Even, saturates));
}
