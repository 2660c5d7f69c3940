// Exp and Ln, to 1 ulp. Ours always fuses a multiply-add and SLEEF's "cinz" functions never do, so every CPU gives the
// same bits. Highway includes this once per instruction set.
#if defined(TOPROPE_SIMD_TRANSCENDENTAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#undef TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#else
#define TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#endif

#include "machine/simd/lanes-inl.h"

// sleef.h declares only what the file's own compiler flags allow, and here the instruction set varies by function.
#undef TOPROPE_SLEEF
#if HWY_TARGET == HWY_AVX3
#define TOPROPE_SLEEF(name, function)                                    \
    extern "C" __m512 Sleef_cinz_##function##16_u10avx512fnofma(__m512); \
    HWY_INLINE Floats name(Floats value) { return Floats{Sleef_cinz_##function##16_u10avx512fnofma(value.raw)}; }
#elif HWY_TARGET == HWY_AVX2
#define TOPROPE_SLEEF(name, function)                          \
    extern "C" __m256 Sleef_cinz_##function##8_u10avx(__m256); \
    HWY_INLINE Floats name(Floats value) { return Floats{Sleef_cinz_##function##8_u10avx(value.raw)}; }
#elif HWY_TARGET == HWY_SSE4
#define TOPROPE_SLEEF(name, function)                           \
    extern "C" __m128 Sleef_cinz_##function##4_u10sse4(__m128); \
    HWY_INLINE Floats name(Floats value) { return Floats{Sleef_cinz_##function##4_u10sse4(value.raw)}; }
#elif HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64
#define TOPROPE_SLEEF(name, function)                                             \
    extern "C" float32x4_t Sleef_cinz_##function##4_u10advsimdnofma(float32x4_t); \
    HWY_INLINE Floats name(Floats value) { return Floats(Sleef_cinz_##function##4_u10advsimdnofma(value.raw)); }
#else
#define TOPROPE_SLEEF(name, function)                                             \
    extern "C" float Sleef_cinz_##function##1_u10purec(float);                    \
    HWY_INLINE Floats name(Floats value) {                                        \
        HWY_ALIGN float lanes[kLanes];                                            \
        hn::Store(value, df, lanes);                                              \
        for (float& lane : lanes) lane = Sleef_cinz_##function##1_u10purec(lane); \
        return hn::Load(df, lanes);                                               \
    }
#endif

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {

TOPROPE_SLEEF(any_exponential, expf)
TOPROPE_SLEEF(logarithm, logf)

// Whether the result is sure to be a normal number.
HWY_INLINE auto has_ordinary_exponential(Floats x) { return hn::Lt(hn::Abs(x), real(87)); }

// In place: 2^n * e^r, with a minimax polynomial for |r| <= ln(2) / 2. Each step is done for all the vectors in turn.
template <size_t kCount>
HWY_INLINE void find_ordinary_exponentials(Floats (&x)[kCount]) {
    constexpr float kRounder = 0x1.8p23F;  // adding it leaves the nearest integer in the low bits
    Floats shifted[kCount];
    Floats series[kCount];
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) shifted[i] = fused(x[i], real(1.44269504F), real(kRounder));
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) {
        const Floats n = hn::Sub(shifted[i], real(kRounder));
        // ln(2) in two parts, the first so short that its product is exact.
        x[i] = fused(n, real(-0x1.7F7D1Cp-20F), fused<true>(n, real(-0x1.62E4p-1F), x[i]));
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) {
        const Floats r = x[i];
        const Floats square = hn::Mul(r, r);
        const Floats high = fused(square, real(0.00138145615F), fused(r, real(0.00836874824F), real(0.041668389F)));
        series[i] = fused(square, fused(square, high, fused(r, real(0.166665196F), real(0.49999994F))), r);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i)
        x[i] = from_bits(hn::Add(bits_in(hn::Add(real(1), series[i])), hn::ShiftLeft<23>(bits_in(shifted[i]))));
}

// A call of SLEEF for each vector is several times slower, and most of a softmax. So it gets only the other lanes.
HWY_INLINE Floats exponential(Floats x) {
    Floats result[] = {x};
    find_ordinary_exponentials(result);
    const auto is_ordinary = has_ordinary_exponential(x);
    if (HWY_LIKELY(hn::AllTrue(df, is_ordinary))) return result[0];
    return hn::IfThenElse(is_ordinary, result[0], any_exponential(x));
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
