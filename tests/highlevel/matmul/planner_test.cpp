// Host tiling: every plan fits the chip and covers the product, and an impossible request says why.
#include <gmock/gmock.h>

#include <array>
#include <random>

#include "tiling/tiling_api.h"

namespace {

using namespace matmul_tiling;
using Tiling = AscendC::tiling::TCubeTiling;

constexpr int64_t kKiB = 1024;

int64_t parts(int64_t size, int64_t each) { return (size + each - 1) / each; }

MultiCoreMatmulTiling planner_for(int m, int n, int k, int cores) {
    MultiCoreMatmulTiling planner(*platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B1"));
    planner.SetDim(cores);
    planner.SetOrgShape(m, n, k);
    return planner;
}

std::string failure_of(MultiCoreMatmulTiling& planner) {
    Tiling tiling;
    testing::internal::CaptureStderr();
    EXPECT_EQ(planner.GetTiling(tiling), -1);
    EXPECT_EQ(tiling.baseM, 0);
    return testing::internal::GetCapturedStderr();
}

// The limits are the reference's table of constraints, with an A2's capacities.
TEST(Planner, PlansFitTheChipAndCoverTheProduct) {
    std::mt19937 random(1);
    const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
    const auto size = [&] { return 1 + below(1 << (1 + below(15))); };
    constexpr std::array<std::pair<DataType, int64_t>, 4> kTypes{
        {{DataType::DT_FLOAT16, 16}, {DataType::DT_FLOAT, 32}, {DataType::DT_INT8, 8}, {DataType::DT_INT4, 4}}};
    for (int round = 0; round < 500; ++round) {
        SCOPED_TRACE(round);
        const int m = size();
        const int n = size();
        const int k = size();
        const int cores = 1 + below(48);
        const auto [type, bits] = kTypes[static_cast<size_t>(below(4))];
        const bool has_bias = below(2) == 0;
        const bool splits_k = below(4) == 0;
        const int64_t l1 = (below(2) == 0 ? 512 : 16 + below(400)) * kKiB;
        const int64_t l0c = (below(2) == 0 ? 128 : 16 + below(100)) * kKiB;
        MultiCoreMatmulTiling planner = planner_for(m, n, k, cores);
        planner.SetAType(TPosition::GM, CubeFormat::ND, type, bits != 4 && below(2) == 0);
        planner.SetBType(TPosition::GM, CubeFormat::ND, type, below(2) == 0);
        planner.EnableBias(has_bias);
        planner.EnableMultiCoreSplitK(splits_k);
        planner.SetBufferSpace(static_cast<int>(l1), static_cast<int>(l0c));
        Tiling t;
        ASSERT_EQ(planner.GetTiling(t), 0);

        EXPECT_EQ(t.usedCoreNum, parts(m, t.singleCoreM) * parts(n, t.singleCoreN) * parts(k, t.singleCoreK));
        EXPECT_LE(t.usedCoreNum, cores);
        EXPECT_TRUE(t.singleCoreM <= m && t.singleCoreN <= n && (splits_k ? t.singleCoreK <= k : t.singleCoreK == k));
        EXPECT_TRUE(t.baseM % 16 == 0 && t.baseN % 16 == 0 && t.baseK % 16 == 0 && t.baseK * bits % 256 == 0);
        const int64_t a_bytes = int64_t{t.baseM} * t.baseK * bits / 8;
        const int64_t b_bytes = int64_t{t.baseN} * t.baseK * bits / 8;
        EXPECT_LE(a_bytes * t.dbL0A, 64 * kKiB);
        EXPECT_LE(b_bytes * t.dbL0B, 64 * kKiB);
        EXPECT_LE(int64_t{t.baseM} * t.baseN * 4 * t.dbL0C, l0c);
        EXPECT_LE(a_bytes * t.depthA1 + b_bytes * t.depthB1 + (has_bias ? t.baseN * 4 : 0), l1);
        EXPECT_THAT(t.depthA1, testing::AnyOf(t.stepM * t.stepKa, 2 * t.stepM * t.stepKa));
        EXPECT_THAT(t.depthB1, testing::AnyOf(t.stepN * t.stepKb, 2 * t.stepN * t.stepKb));
    }
}

TEST(Planner, ALargeProductGetsTheRecommendedBlocks) {
    Tiling t;
    ASSERT_EQ(planner_for(2048, 2048, 2048, 1).GetTiling(t), 0);
    EXPECT_EQ((std::array{t.baseM * t.baseN, t.baseK, t.dbL0A, t.dbL0B, t.depthA1 / t.stepKa}),
              (std::array{128 * 256, 64, 2, 2, 2}));
}

TEST(Planner, WhatIsFixedIsKept) {
    MultiCoreMatmulTiling planner = planner_for(1000, 700, 500, 24);
    planner.SetSingleShape(250, -1, -1);
    planner.SetAlignSplit(-1, 96, -1);
    planner.SetFixSplit(64, 32);
    planner.SetTraverse(MatrixTraverse::FIRSTN);
    optiling::TCubeTiling t;
    ASSERT_EQ(planner.GetTiling(t), 0);
    EXPECT_EQ((std::array{t.get_singleCoreM(), t.get_singleCoreN() % 96, t.get_baseM(), planner.GetBaseN(),
                          t.get_iterateOrder()}),
              (std::array{250, 0, 64, 32, 1}));
    int32_t cores = 0;
    int32_t rows = 0;
    int32_t columns = 0;
    EXPECT_EQ(planner.GetCoreNum(cores, rows, columns), 0);
    EXPECT_EQ((std::array{cores, rows}), (std::array{4 * columns, 4}));

    std::array<int32_t, 50> words{};
    ASSERT_EQ(t.GetDataSize(), sizeof words);
    t.SaveToBuffer(words.data(), sizeof words);
    EXPECT_EQ((std::array{words[0], words[1], words[2], words[8]}), (std::array{cores, 1000, 700, 64}));
}

TEST(Planner, MorePartsThanTheChipHasCoresAreTakenInTurns) {
    MultiCoreMatmulTiling planner = planner_for(4096, 4096, 64, 20);
    planner.SetSingleShape(128, 256, -1);
    Tiling t;
    ASSERT_EQ(planner.GetTiling(t), 0);
    EXPECT_EQ((std::array{t.usedCoreNum, t.singleCoreM, t.singleCoreN}), (std::array{20, 128, 256}));
}

TEST(Planner, AnImpossibleRequestFailsWithItsReason) {
    using testing::HasSubstr;
    MultiCoreMatmulTiling planner = planner_for(1024, 1024, 1024, 2);
    planner.SetFixSplit(256, 256);
    EXPECT_THAT(failure_of(planner), HasSubstr("needs 262144 bytes of L0C, and 131072 are available"));
    planner.SetFixSplit(24, 16);
    EXPECT_THAT(failure_of(planner), HasSubstr("no multiple of 16"));
    planner.SetFixSplit();
    planner.SetBufferSpace(512);
    EXPECT_THAT(failure_of(planner), HasSubstr("bytes of L1"));
    planner.SetBufferSpace();
    planner.SetSingleRange(128, 128);
    EXPECT_THAT(failure_of(planner), HasSubstr("cannot be divided among 2 cores"));
    planner = planner_for(12, 0, 8, 1);
    EXPECT_THAT(failure_of(planner), HasSubstr("M, N and K are 12, 0 and 8"));
    planner.SetOrgShape(12, 16, 8);
    planner.SetFixSplit(32, 16);
    EXPECT_THAT(failure_of(planner), HasSubstr("baseM 32, and singleCoreM is only 12"));
}

TEST(Planner, KeepsToItsRangesAndTellsWhatItChose) {
    MultiCoreMatmulTiling planner = planner_for(64, 64, 4096, 8);
    planner.SetSplitK(true);
    planner.SetSplitRange(32, 48, 64, 32, 48, 64);
    planner.SetDoubleBuffer(true, true, true, true);
    planner.SetMadType(MatrixMadType::NORMAL);
    planner.SetDequantType(DequantType::SCALAR);
    planner.SetSparse(false);
    planner.SetScaleAType(TPosition::GM, CubeFormat::ND);
    planner.SetScaleBType(TPosition::GM, CubeFormat::ND);
    planner.SetMatmulConfigParams(1, false, ScheduleType::INNER_PRODUCT, MatrixTraverse::FIRSTN);
    Tiling t;
    ASSERT_EQ(planner.GetTiling(t), 0);
    int m = 0, n = 0, k = 0;
    ASSERT_EQ(planner.GetSingleShape(m, n, k), 0);
    EXPECT_THAT((std::array{m, n, k}), testing::ElementsAre(t.singleCoreM, t.singleCoreN, t.singleCoreK));
    EXPECT_LT(k, 4096);
    EXPECT_THAT((std::array{planner.GetBaseM(), planner.GetBaseK(), t.iterateOrder}), testing::ElementsAre(32, 64, 1));
    EXPECT_FALSE(planner.EnableL1BankConflictOptimise());
    for (const auto query : {MatmulGetTmpBufSize, MatmulGetTmpBufSizeV2, MultiCoreMatmulGetTmpBufSize,
                             MultiCoreMatmulGetTmpBufSizeV2, BatchMatmulGetTmpBufSize, BatchMatmulGetTmpBufSizeV2}) {
        SysTilingTempBufSize sizes;
        EXPECT_EQ(query(t, sizes), 0);
        EXPECT_GE(sizes.l1Size, 2 * t.baseK * (t.baseM + t.baseN));
        EXPECT_GE(sizes.l0cSize, 4 * t.baseM * t.baseN);
    }
}

TEST(Planner, RecordsTheLayoutsOfABatch) {
    MultiCoreMatmulTiling planner = planner_for(32, 48, 64, 1);
    Tiling t;
    planner.SetBatchInfoForNormal(6, 3, 32, 48, 64);
    ASSERT_EQ(planner.GetTiling(t), 0);
    EXPECT_THAT((std::array{t.ALayoutInfoB, t.BLayoutInfoB, t.CLayoutInfoB, t.BatchNum}),
                testing::ElementsAre(6, 3, 6, 6));
    planner.SetALayout(2, 32, 1, 3, 64);
    planner.SetBLayout(2, 48, 1, 1, 64);
    planner.SetCLayout(2, 32, 1, 3, 48);
    ASSERT_EQ(planner.GetTiling(t), 0);
    EXPECT_THAT((std::array{t.ALayoutInfoG, t.BLayoutInfoS, t.CLayoutInfoS2}), testing::ElementsAre(3, 48, 48));
}

}  // namespace
