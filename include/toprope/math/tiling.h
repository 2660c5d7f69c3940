// Temporary sizes of the elementwise high-level calls, for the host. Usable from C++11.
// Assumed: the reference gives no figures, so these are ours. They are small, so that what fits on a chip fits here.
#pragma once

#include <cstdint>

#include "tiling/platform/platform_ascendc.h"
#include "toprope/math/configs.h"
#include "toprope/math/shape.h"

namespace toprope {  // NOLINT(modernize-concat-nested-namespaces)
namespace math_sizes {

// The temporaries are floats, so a narrower source needs more times its own size.
constexpr uint32_t factor(uint32_t temporaries, uint32_t type_size) {
    return type_size == 1 || type_size == 2 ? temporaries * 2 : temporaries;
}

// Documented: the least is what one repeat of 256 bytes needs. An unknown dimension counts as no elements.
inline void limits(int64_t elements, uint32_t type_size, uint32_t temporaries, uint32_t& most, uint32_t& least) {
    const uint64_t repeat = 256;
    const uint64_t ceiling = UINT32_MAX / repeat;
    const uint64_t counted = elements < 1 ? 1 : elements < UINT32_MAX ? static_cast<uint64_t>(elements) : UINT32_MAX;
    const uint64_t times = factor(temporaries, type_size);
    const uint64_t repeats = (counted * (type_size == 0 ? 1 : type_size) + repeat - 1) / repeat * times;
    least = static_cast<uint32_t>(times * repeat);
    most = static_cast<uint32_t>((repeats < ceiling ? repeats : ceiling) * repeat);
}

}  // namespace math_sizes
}  // namespace toprope

namespace AscendC {

// `lead` is a list, in parentheses, of the parameters that come first and change nothing.
#define TOPROPE_LEAD(...) __VA_ARGS__
#define TOPROPE_PLATFORM (const platform_ascendc::PlatformAscendC&, )
#define TOPROPE_LIMITS(function, lead, temporaries)                                                      \
    template <class Shape = TensorShape>                                                                 \
    void function(TOPROPE_LEAD lead const Shape& srcShape, uint32_t typeSize, bool, uint32_t& maxValue,  \
                  uint32_t& minValue) {                                                                  \
        toprope::math_sizes::limits(srcShape.GetShapeSize(), typeSize, temporaries, maxValue, minValue); \
    }
#define TOPROPE_FACTOR(name, lead, temporaries)                                                                 \
    inline void Get##name##TmpBufferFactorSize(TOPROPE_LEAD lead uint32_t typeSize, uint32_t& maxLiveNodeCount, \
                                               uint32_t& extraBuf) {                                            \
        maxLiveNodeCount = toprope::math_sizes::factor(temporaries, typeSize);                                  \
        extraBuf = 0;                                                                                           \
    }
#define TOPROPE_SIZES(name, lead, temporaries) \
    TOPROPE_LIMITS(Get##name##MaxMinTmpSize, lead, temporaries) TOPROPE_FACTOR(name, lead, temporaries)
#define TOPROPE_PLAIN(name, temporaries) TOPROPE_SIZES(name, (), temporaries)
#define TOPROPE_BY_PLATFORM(name, temporaries) TOPROPE_SIZES(name, TOPROPE_PLATFORM, temporaries)

// clang-format off
TOPROPE_PLAIN(Sin, 2) TOPROPE_PLAIN(Cos, 2) TOPROPE_PLAIN(Tan, 2)
TOPROPE_SIZES(Sin, (const SinConfig&,), 2) TOPROPE_SIZES(Cos, (const CosConfig&,), 2)
TOPROPE_PLAIN(Asin, 2) TOPROPE_PLAIN(Acos, 2) TOPROPE_PLAIN(Atan, 2)
TOPROPE_PLAIN(Sinh, 1) TOPROPE_PLAIN(Cosh, 1) TOPROPE_PLAIN(Tanh, 1)
TOPROPE_PLAIN(Asinh, 2) TOPROPE_PLAIN(Acosh, 1) TOPROPE_PLAIN(Atanh, 1)
TOPROPE_PLAIN(Erf, 2) TOPROPE_PLAIN(Erfc, 2) TOPROPE_PLAIN(Lgamma, 3) TOPROPE_PLAIN(Digamma, 3)
TOPROPE_PLAIN(Floor, 1) TOPROPE_PLAIN(Ceil, 1) TOPROPE_PLAIN(Round, 1) TOPROPE_PLAIN(Trunc, 1) TOPROPE_PLAIN(Frac, 1)
TOPROPE_PLAIN(Sign, 1) TOPROPE_PLAIN(Clamp, 1) TOPROPE_PLAIN(Axpy, 1) TOPROPE_PLAIN(Xor, 1)
TOPROPE_PLAIN(Fmod, 1) TOPROPE_PLAIN(Hypot, 1)
TOPROPE_PLAIN(GeGLU, 1) TOPROPE_PLAIN(ReGlu, 1) TOPROPE_PLAIN(Sigmoid, 1)
// Documented: of the logarithms, only Log2 of half needs any.
TOPROPE_PLAIN(Log, 0) TOPROPE_PLAIN(Log10, 0) TOPROPE_PLAIN(Log2, typeSize == 2 ? 1 : 0)

TOPROPE_BY_PLATFORM(Round, 1) TOPROPE_BY_PLATFORM(Rint, 1) TOPROPE_BY_PLATFORM(Fma, 1) TOPROPE_BY_PLATFORM(SinCos, 2)
TOPROPE_BY_PLATFORM(IsNan, 1) TOPROPE_BY_PLATFORM(IsInf, 1)
// These calls have no sharedTmpBuffer.
TOPROPE_BY_PLATFORM(BitwiseNot, 0) TOPROPE_BY_PLATFORM(BitwiseAnd, 0) TOPROPE_BY_PLATFORM(BitwiseOr, 0)
TOPROPE_BY_PLATFORM(BitwiseXor, 0) TOPROPE_BY_PLATFORM(LogicalNot, 0) TOPROPE_BY_PLATFORM(LogicalAnd, 0)
TOPROPE_BY_PLATFORM(LogicalAnds, 0) TOPROPE_BY_PLATFORM(LogicalOr, 0) TOPROPE_BY_PLATFORM(LogicalOrs, 0)
TOPROPE_BY_PLATFORM(LogicalXor, 0) TOPROPE_BY_PLATFORM(Where, 0)
TOPROPE_LIMITS(GetSiluTmpSize, (), 0) TOPROPE_LIMITS(GetSwishTmpSize, (), 0)

TOPROPE_FACTOR(Exp, (), 2) TOPROPE_FACTOR(SwiGLU, (), 1) TOPROPE_FACTOR(Power, (bool, bool, bool,), 2)

#undef TOPROPE_BY_PLATFORM
#undef TOPROPE_PLAIN
#undef TOPROPE_SIZES
#undef TOPROPE_FACTOR
#undef TOPROPE_LIMITS
#undef TOPROPE_PLATFORM
#undef TOPROPE_LEAD

template <class Shape = TensorShape>
bool GetExpMaxMinTmpSize(const Shape& srcShape, uint32_t typeSize, bool, uint32_t& maxValue, uint32_t& minValue) {
    toprope::math_sizes::limits(srcShape.GetShapeSize(), typeSize, 2, maxValue, minValue);
    return true;
}
// clang-format on

template <class Shape = TensorShape>
void GetPowerMaxMinTmpSize(const Shape& baseShape, const Shape& exponentShape, bool, uint32_t typeSize, bool,
                           uint32_t& maxValue, uint32_t& minValue) {
    const Shape& larger = baseShape.GetShapeSize() < exponentShape.GetShapeSize() ? exponentShape : baseShape;
    toprope::math_sizes::limits(larger.GetShapeSize(), typeSize, 2, maxValue, minValue);
}

template <class Shape = TensorShape>
void GetCumSumMaxMinTmpSize(const Shape& srcShape, uint32_t typeSize, bool, bool, uint32_t& maxValue,
                            uint32_t& minValue) {
    toprope::math_sizes::limits(srcShape.GetShapeSize(), typeSize, 1, maxValue, minValue);
}

template <class Shape = TensorShape>
void GetSwiGLUMaxMinTmpSize(const Shape& srcShape, uint32_t typeSize, uint32_t& maxValue, uint32_t& minValue, bool) {
    toprope::math_sizes::limits(srcShape.GetShapeSize(), typeSize, 1, maxValue, minValue);
}

#define TOPROPE_WITHOUT_REUSE(name)                                                                                   \
    template <class Shape = TensorShape>                                                                              \
    void Get##name##MaxMinTmpSize(const Shape& srcShape, uint32_t typeSize, uint32_t& maxValue, uint32_t& minValue) { \
        toprope::math_sizes::limits(srcShape.GetShapeSize(), typeSize, 1, maxValue, minValue);                        \
    }
TOPROPE_WITHOUT_REUSE(Gelu)
TOPROPE_WITHOUT_REUSE(AscendQuant)
TOPROPE_WITHOUT_REUSE(Quantize)
TOPROPE_WITHOUT_REUSE(AscendDequant)
TOPROPE_WITHOUT_REUSE(Dequantize)
#undef TOPROPE_WITHOUT_REUSE

// The source's elements are counted as bytes.
#define TOPROPE_ANTIQUANT(name)                                                                              \
    template <class Shape = TensorShape>                                                                     \
    void Get##name##MaxMinTmpSize(const Shape& srcShape, const Shape&, bool, TensorDataType, TensorDataType, \
                                  uint32_t& maxValue, uint32_t& minValue) {                                  \
        toprope::math_sizes::limits(srcShape.GetShapeSize(), 1, 1, maxValue, minValue);                      \
    }
TOPROPE_ANTIQUANT(AscendAntiQuant)
TOPROPE_ANTIQUANT(AntiQuantize)
#undef TOPROPE_ANTIQUANT

#define TOPROPE_FIXED_FACTOR(name, times, ...)                                                        \
    template <class Shape = TensorShape>                                                              \
    void Get##name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& maxLiveNodeCount, uint32_t& extraBuf) { \
        maxLiveNodeCount = times;                                                                     \
        extraBuf = 0;                                                                                 \
    }
// clang-format off
TOPROPE_FIXED_FACTOR(AscendQuant, 2,)
TOPROPE_FIXED_FACTOR(Quantize, 2,)
TOPROPE_FIXED_FACTOR(AscendDequant, 1, const Shape&,)
TOPROPE_FIXED_FACTOR(Dequantize, 1, const Shape&,)
TOPROPE_FIXED_FACTOR(AscendAntiQuant, 2, const Shape&, const Shape&, bool, TensorDataType, TensorDataType,)
TOPROPE_FIXED_FACTOR(AntiQuantize, 2, const Shape&, const Shape&, TensorDataType, TensorDataType,)
// clang-format on
#undef TOPROPE_FIXED_FACTOR

#define TOPROPE_ONE_LIMIT(Which, index)                                                                                \
    template <class Shape = TensorShape>                                                                               \
    uint32_t GetGelu##Which##TmpSize(const Shape& srcShape, uint32_t typeSize) {                                       \
        uint32_t sizes[2];                                                                                             \
        GetGeluMaxMinTmpSize(srcShape, typeSize, sizes[0], sizes[1]);                                                  \
        return sizes[index];                                                                                           \
    }                                                                                                                  \
    template <class Shape = TensorShape>                                                                               \
    uint32_t GetAscendAntiQuant##Which##TmpSize(const Shape& srcShape, const Shape& scaleShape, bool isTranspose,      \
                                                TensorDataType inputType, TensorDataType outputType) {                 \
        uint32_t sizes[2];                                                                                             \
        GetAscendAntiQuantMaxMinTmpSize(srcShape, scaleShape, isTranspose, inputType, outputType, sizes[0], sizes[1]); \
        return sizes[index];                                                                                           \
    }
TOPROPE_ONE_LIMIT(Max, 0)
TOPROPE_ONE_LIMIT(Min, 1)
#undef TOPROPE_ONE_LIMIT

// Documented: none.
inline void GetArangeMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) { maxValue = minValue = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) { maxValue = minValue = 0; }

}  // namespace AscendC
