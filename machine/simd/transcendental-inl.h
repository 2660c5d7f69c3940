// Exp and Ln from SLEEF. Its "cinz" functions use no fused multiply-add, so every CPU gives the same bits.
// Highway includes this once per instruction set.
#if defined(TOPROPE_SIMD_TRANSCENDENTAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#undef TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#else
#define TOPROPE_SIMD_TRANSCENDENTAL_INL_H
#endif

#include "machine/simd/lanes-inl.h"

// sleef.h declares only what the file's own compiler flags allow, and here the instruction set varies by function.
#undef TOPROPE_SLEEF
#if HWY_TARGET == HWY_AVX2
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

TOPROPE_SLEEF(exponential, expf)
TOPROPE_SLEEF(logarithm, logf)

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
