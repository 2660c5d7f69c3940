#include "toprope/language/small_floats.h"

#include <gtest/gtest.h>

#include <cmath>

namespace toprope::abi {
namespace {

uint8_t nearest(Type type, float value, bool saturates = false) {
    return round_to_small_float(type, value, Rounding::None, saturates);
}

TEST(SmallFloats, HaveTheDocumentedValues) {
    EXPECT_EQ(widen_small_float(Type::F8E4M3, 0x7E), 448);
    EXPECT_EQ(widen_small_float(Type::F8E4M3, 0x81), -0x1p-9F);
    EXPECT_EQ(widen_small_float(Type::F8E5M2, 0x7B), 57344);
    EXPECT_EQ(widen_small_float(Type::F8E8M0, 0), 0x1p-127F);
    EXPECT_EQ(widen_small_float(Type::F4E2M1, 0xF), -6);
    EXPECT_EQ(widen_small_float(Type::F4E1M2, 0x7), 1.75);
    EXPECT_EQ(widen_small_float(Type::HiF8, 0b0'01'01'110), 14);
    EXPECT_EQ(widen_small_float(Type::HiF8, 0b0'11'0111'0), 32768);
    EXPECT_EQ(widen_small_float(Type::HiF8, 0b0'001'1'000), 0.5);
    EXPECT_EQ(widen_small_float(Type::HiF8, 1), 0x1p-22F);
    EXPECT_TRUE(std::isnan(widen_small_float(Type::HiF8, 0x80)));
}

TEST(SmallFloats, EveryValueSurvivesTheRoundTrip) {
    for (const Type type : {Type::F8E4M3, Type::F8E5M2, Type::F8E8M0, Type::HiF8, Type::F4E2M1, Type::F4E1M2}) {
        for (uint32_t bits = 0; bits < 1U << bits_of(type); ++bits) {
            const float value = widen_small_float(type, static_cast<uint8_t>(bits));
            if (std::isnan(value)) continue;
            EXPECT_EQ(nearest(type, value), bits) << static_cast<int>(type);
        }
    }
}

TEST(SmallFloats, RoundAndOverflowByTheirMode) {
    EXPECT_EQ(nearest(Type::F8E4M3, 17), nearest(Type::F8E4M3, 16));
    EXPECT_EQ(nearest(Type::F8E4M3, 19), nearest(Type::F8E4M3, 20));
    EXPECT_EQ(nearest(Type::F8E4M3, 464), 0x7E);
    EXPECT_EQ(nearest(Type::F8E4M3, 465), 0x7F);
    EXPECT_EQ(nearest(Type::F8E4M3, -1e9F, true), 0xFE);
    EXPECT_EQ(nearest(Type::F8E5M2, 61440), 0x7C);
    EXPECT_EQ(nearest(Type::F4E2M1, 100), 0x7);
    EXPECT_EQ(nearest(Type::HiF8, 1.0625F), nearest(Type::HiF8, 1.125F));
    EXPECT_EQ(round_to_small_float(Type::F4E2M1, -2.1F, Rounding::Floor, false), nearest(Type::F4E2M1, -3));
}

}  // namespace
}  // namespace toprope::abi
