// The host's sizes of temporaries. The figures are ours, so each is held to what the reference promises of it.
#include <gmock/gmock.h>

#include <functional>

#include "tiling/tiling_api.h"

namespace {

using namespace AscendC;

const auto& kPlatform = *platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B1");
constexpr uint32_t kUnset = 0xABCD;

using Limits = std::function<void(const ge::Shape& shape, uint32_t bytes, uint32_t& most, uint32_t& least)>;
using Factor = std::function<void(uint32_t bytes, uint32_t& times, uint32_t& extra)>;

// The least fits UB and is no more than the most, which grows with the tensor and which the factor also gives.
void expect_sizes(const char* name, const Limits& limits, const Factor& factor = {}) {
    for (const uint32_t bytes : {2U, 4U}) {
        uint32_t before = 0;
        for (const int64_t rows : {16, 64}) {
            uint32_t most = kUnset, least = kUnset, times = kUnset, extra = kUnset;
            limits(ge::Shape({rows, 128}), bytes, most, least);
            EXPECT_TRUE(least <= most && least <= 192 * 1024 && before <= most && most != kUnset) << name;
            before = most;
            if (!factor) continue;
            factor(bytes, times, extra);
            EXPECT_EQ(most, times * rows * 128 * bytes + extra) << name;
        }
    }
}

#define LIMITS(function, ...)                                                                                       \
    []([[maybe_unused]] const ge::Shape& shape, [[maybe_unused]] uint32_t bytes, uint32_t& most, uint32_t& least) { \
        function(__VA_ARGS__);                                                                                      \
    }
#define FACTOR(name, ...)                                                   \
    []([[maybe_unused]] uint32_t bytes, uint32_t& times, uint32_t& extra) { \
        Get##name##TmpBufferFactorSize(__VA_ARGS__, times, extra);          \
    }
#define SIZES(name, ...) expect_sizes(#name, LIMITS(Get##name##MaxMinTmpSize, __VA_ARGS__, most, least))
#define PLAIN(name) \
    expect_sizes(#name, LIMITS(Get##name##MaxMinTmpSize, shape, bytes, false, most, least), FACTOR(name, bytes));
#define BY_PLATFORM(name)                                                                              \
    expect_sizes(#name, LIMITS(Get##name##MaxMinTmpSize, kPlatform, shape, bytes, false, most, least), \
                 FACTOR(name, kPlatform, bytes));
#define REDUCES(name) SIZES(Reduce##name, shape, ge::DT_FLOAT, ReducePattern::AR, true, false);

TEST(Sizes, OfElementwiseCallsAgreeWithTheirFactors) {
    // clang-format off
    PLAIN(Sin) PLAIN(Cos) PLAIN(Tan) PLAIN(Asin) PLAIN(Acos) PLAIN(Atan) PLAIN(Sinh) PLAIN(Cosh) PLAIN(Tanh)
    PLAIN(Asinh) PLAIN(Acosh) PLAIN(Atanh) PLAIN(Erfc) PLAIN(Lgamma) PLAIN(Digamma) PLAIN(Exp) PLAIN(Log)
    PLAIN(Floor) PLAIN(Ceil) PLAIN(Round) PLAIN(Trunc) PLAIN(Frac) PLAIN(Sign) PLAIN(Clamp) PLAIN(Axpy) PLAIN(Xor)
    PLAIN(Fmod) PLAIN(Hypot) PLAIN(GeGLU)
    BY_PLATFORM(Rint) BY_PLATFORM(Fma) BY_PLATFORM(SinCos) BY_PLATFORM(IsNan) BY_PLATFORM(IsInf) BY_PLATFORM(Where)
    BY_PLATFORM(BitwiseNot) BY_PLATFORM(BitwiseAnd) BY_PLATFORM(BitwiseOr) BY_PLATFORM(BitwiseXor)
    BY_PLATFORM(LogicalNot) BY_PLATFORM(LogicalAnd) BY_PLATFORM(LogicalAnds) BY_PLATFORM(LogicalOr)
    BY_PLATFORM(LogicalOrs) BY_PLATFORM(LogicalXor)
    expect_sizes("Power", LIMITS(GetPowerMaxMinTmpSize, shape, shape, false, bytes, false, most, least),
                 FACTOR(Power, true, true, false, bytes));
    expect_sizes("SwiGLU", LIMITS(GetSwiGLUMaxMinTmpSize, shape, bytes, most, least, false), FACTOR(SwiGLU, bytes));
    // clang-format on
}

TEST(Sizes, OfOtherCallsAreOrdered) {
    SIZES(ReGlu, shape, bytes, false);
    SIZES(Sigmoid, shape, bytes, false);
    SIZES(Gelu, shape, bytes);
    SIZES(CumSum, shape, bytes, true, false);
    SIZES(DropOut, shape, bytes, false);
    SIZES(Select, shape, ge::Shape({1}), bytes, shape, 1, false);
    SIZES(BroadCast, kPlatform, ge::Shape({1, 128}), shape, bytes, false);
    SIZES(Sort, shape, ge::DT_FLOAT, ge::DT_UINT32, false, SortConfig{});
    SIZES(Sum, shape.GetShapeSize(), bytes, false);
    SIZES(Mean, shape.GetShapeSize(), bytes, 4, false);
    SIZES(ReduceXorSum, shape, 2, false);
    SIZES(TransData, kPlatform, ge::Shape({1, 16, 1, 4, 4}), ge::Shape({1, 1, 1, 4, 4, 16}), ge::DT_FLOAT16,
          TransDataConfig{DataFormat::NCDHW, DataFormat::NDC1HWC0});
    // clang-format off
    REDUCES(Sum) REDUCES(Mean) REDUCES(Prod) REDUCES(Max) REDUCES(Min) REDUCES(Any) REDUCES(All)
    expect_sizes("Silu", LIMITS(GetSiluTmpSize, shape, bytes, false, most, least));
    // clang-format on
    expect_sizes("Swish", LIMITS(GetSwishTmpSize, shape, bytes, false, most, least));
    expect_sizes("Arange", LIMITS(GetArangeMaxMinTmpSize, most, least));
    EXPECT_EQ(GetConcatTmpSize(kPlatform, 128, 4), 0U);
    EXPECT_GE(GetSortTmpSize(kPlatform, 128, 4), 128U * 8);
}

TEST(Sizes, OfQuantisationAreOrderedAndHaveFactors) {
    constexpr auto kBytes = TensorDataType::DT_INT8;
    constexpr auto kHalves = TensorDataType::DT_FLOAT16;
    SIZES(AscendQuant, shape, bytes);
    SIZES(Quantize, shape, bytes);
    SIZES(AscendDequant, shape, bytes);
    SIZES(Dequantize, shape, bytes);
    SIZES(AscendAntiQuant, shape, shape, false, kBytes, kHalves);
    SIZES(AntiQuantize, shape, shape, false, kBytes, kHalves);
    const ge::Shape shape({16, 128});
    std::array<uint32_t, 7> times{};
    uint32_t extra = 0;
    GetAscendQuantTmpBufferFactorSize(times[0], extra);
    GetQuantizeTmpBufferFactorSize(times[1], extra);
    GetAscendDequantTmpBufferFactorSize(shape, times[2], extra);
    GetDequantizeTmpBufferFactorSize(shape, times[3], extra);
    GetAscendAntiQuantTmpBufferFactorSize(shape, shape, false, kBytes, kHalves, times[4], extra);
    GetAntiQuantizeTmpBufferFactorSize(shape, shape, kBytes, kHalves, times[5], extra);
    GetMeanTmpBufferFactorSize(4, times[6], extra);
    EXPECT_THAT(times, testing::Each(testing::AllOf(testing::Ge(1), testing::Le(4))));
}

}  // namespace
