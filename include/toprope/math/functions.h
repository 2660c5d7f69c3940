// The high-level mathematical functions.
#pragma once

#include "toprope/math/configs.h"
#include "toprope/math/forms.h"

namespace AscendC {

// Whichever algorithm is chosen, the most accurate one runs.
enum class AtanAlgo { TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

struct AtanConfig {
    AtanAlgo algo = AtanAlgo::TAYLOR_EXPANSION;
};
struct ErfConfig {
    ErfAlgo algo = ErfAlgo::PADE_APPROXIMATION;
};
struct TanhConfig {
    TanhAlgo algo = TanhAlgo::INTRINSIC;
};
struct PowerConfig {
    PowerAlgo algo = PowerAlgo::INTRINSIC;
};
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};

inline constexpr SinConfig defaultSinConfig{};
inline constexpr CosConfig defaultCosConfig{};
inline constexpr AtanConfig defaultAtanConfig{};
inline constexpr ErfConfig defaultErfConfig{};
inline constexpr TanhConfig DEFAULT_TANH_CONFIG{};
inline constexpr PowerConfig defaultPowerConfig{};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG{};
TOPROPE_RESERVED_CONFIG(Fma, FMA)
TOPROPE_RESERVED_CONFIG(Rint, RINT)
TOPROPE_RESERVED_CONFIG(SinCos, SINCOS)

// clang-format off
TOPROPE_UNARY_FORMULA(Sin, TOPROPE_REUSE, const SinConfig& config = defaultSinConfig)
TOPROPE_UNARY_FORMULA(Cos, TOPROPE_REUSE, const CosConfig& config = defaultCosConfig)
TOPROPE_UNARY_FORMULA(Tan, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Asin, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Acos, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Atan, TOPROPE_REUSE, const AtanConfig& config = defaultAtanConfig)
TOPROPE_UNARY_FORMULA(Sinh, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Cosh, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Tanh, TOPROPE_REUSE, TOPROPE_CONFIG(Tanh, TANH))
TOPROPE_UNARY_FORMULA(Asinh, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Acosh, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Atanh, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Log, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Log2, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Log10, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Erf, TOPROPE_REUSE, const ErfConfig& config = defaultErfConfig)
TOPROPE_UNARY_FORMULA(Erfc, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Lgamma, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Digamma, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Floor, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Ceil, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Round, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Trunc, TOPROPE_REUSE)
TOPROPE_UNARY_FORMULA(Frac, TOPROPE_REUSE)

TOPROPE_COUNTED(Sign, (TOPROPE_REUSE), (TOPROPE_DST_SRC), src,
    static_assert(takes<T>(toprope::abi::kFloats, type_set(Type::I64)),
                  "Sign takes half and float, and on dav-3510 int64_t");
    if constexpr (std::is_integral_v<T>) run(call, Exact::Sign, count, dst, src);
    else run(call, Formula::Sign, count, dst, src))

// A bool in the second place is the basic call's isSetMask.
TOPROPE_BUFFERED(Exp,
    (class T, auto taylorExpandLevel, bool isReuseSource = false,
     std::enable_if_t<!std::is_same_v<decltype(taylorExpandLevel), bool>, int> = 0),
    (TOPROPE_DST_SRC), (uint32_t count),
    TOPROPE_REQUIRE(Exp, T, Floats);
    run_reusing(isReuseSource, call, Formula::Exp, count, dst, src, uint8_t{taylorExpandLevel}))

#define TOPROPE_ONE_BOUND(name)                                                                           \
    TOPROPE_BUFFERED(name, (TOPROPE_REUSE), (TOPROPE_DST_SRC), (toprope::Exactly<T> bound, uint32_t count), \
        TOPROPE_REQUIRE(name, T, Floats);                                                                 \
        run_with(static_cast<float>(bound), call, Formula::name, count, dst, src))
TOPROPE_ONE_BOUND(ClampMax)
TOPROPE_ONE_BOUND(ClampMin)
#undef TOPROPE_ONE_BOUND

TOPROPE_FORM(Axpy, (class T, class U, bool isReuseSource = false),
    (const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Exactly<U> scalar,
     const LocalTensor<uint8_t>& sharedTmpBuffer, uint32_t count), toprope::any(sharedTmpBuffer),
    static_assert(takes<T>(toprope::abi::kFloats) && takes<U>(toprope::abi::kFloats) && sizeof(T) >= sizeof(U),
                  "Axpy goes from half to half or float, and from float to float");
    run_with(static_cast<float>(scalar), call, Formula::Axpy, count, dst, src, dst))

#define TOPROPE_POWER(Base, Exponent, whole)                                                                      \
    TOPROPE_COUNTED(Power, (TOPROPE_REUSE, const PowerConfig& config = defaultPowerConfig),                       \
        (const LocalTensor<T>& dst, const Base& base, const Exponent& exponent), whole,                           \
        static_assert(takes<T>(toprope::abi::kFloatsAndInt32,                                                     \
                               toprope::abi::kWords | type_set(Type::I8, Type::U8)),                              \
                      "Power takes half, float and int32_t, and on dav-3510 bfloat16_t and integers to 32 bits"); \
        if constexpr (std::is_integral_v<T>) run(call, Exact::Power, count, dst, base, exponent);                 \
        else run(call, Formula::Power, count, dst, base, exponent))
TOPROPE_POWER(LocalTensor<T>, LocalTensor<T>, base)
TOPROPE_POWER(LocalTensor<T>, toprope::Exactly<T>, base)
TOPROPE_POWER(toprope::Exactly<T>, LocalTensor<T>, exponent)
#undef TOPROPE_POWER

TOPROPE_COUNTED(Fmod, (TOPROPE_REUSE, TOPROPE_CONFIG(Fmod, FMOD)), (TOPROPE_DST_SRC0_SRC1), src0,
    TOPROPE_REQUIRE(Fmod, T, Floats);
    static_assert(config.algo == FmodAlgo::NORMAL || (std::is_same_v<T, float> && config.iterationNum >= 1 &&
                                                      config.iterationNum <= FMOD_ITERATION_NUM_MAX),
                  "Fmod's ITERATION_COMPENSATION takes float, and 1 to 11 iterations");
    run(call, Formula::Fmod, count, dst, src0, src1))

TOPROPE_COUNTED(Hypot, (TOPROPE_REUSE), (TOPROPE_DST_SRC0_SRC1), src0,
    TOPROPE_ONLY_3510(Hypot, T);
    static_assert(takes<T>(kReals), "Hypot takes half, bfloat16_t and float");
    run(call, Formula::Hypot, count, dst, src0, src1))

TOPROPE_BUFFERED(Fma, (TOPROPE_CONFIG(Fma, FMA), class T), (TOPROPE_DST_SRC0_SRC1, const LocalTensor<T>& src2),
    (uint32_t count),
    TOPROPE_ONLY_3510(Fma, T);
    TOPROPE_REQUIRE(Fma, T, Floats);
    run(call, Formula::Fma, count, dst, src0, src1, src2))

TOPROPE_BUFFERED(Rint, (TOPROPE_CONFIG(Rint, RINT), class T), (TOPROPE_DST_SRC), (uint32_t count),
    TOPROPE_ONLY_3510(Rint, T);
    TOPROPE_REQUIRE(Rint, T, Floats);
    run(call, Formula::Round, count, dst, src))

TOPROPE_BUFFERED(SinCos, (TOPROPE_CONFIG(SinCos, SINCOS), class T),
    (const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src), (uint32_t count),
    TOPROPE_ONLY_3510(SinCos, T);
    TOPROPE_REQUIRE(SinCos, T, Floats);
    // Whichever result shares the source's memory is written last.
    const bool sines_last = sines.ref().data == src.ref().data;
    if (!sines_last) run(call, Formula::Sin, count, sines, src);
    run(call, Formula::Cos, count, cosines, src);
    if (sines_last) run(call, Formula::Sin, count, sines, src))
// clang-format on

}  // namespace AscendC
