// Gemm, Ascend310P's deprecated product of two matrices in L1.
// Assumed, as the reference gives no layouts: A is [k1, m, k0], B is [k1, n, k0] and C is [n1, m, 16], each padded to
// whole fractals. The call uses L0A and L0B from their start, and L0C too for a result in CO2.
#pragma once

#include "toprope/abi/composite.h"
#include "toprope/cube/combined.h"
#include "toprope/cube/load.h"
#include "toprope/cube/mmad.h"

namespace AscendC {

enum class LoopMode : uint8_t { MODE_NM, MODE_MN, MODE_KM, MODE_KN };

struct GemmTiling {
    const uint32_t blockSize = 16;
    LoopMode loopMode = LoopMode::MODE_NM;
    uint32_t mNum = 0, nNum = 0, kNum = 0;
    uint32_t roundM = 0, roundN = 0, roundK = 0;
    uint32_t c0Size = 32;
    uint32_t dtypeSize = 1;
    uint32_t mBlockNum = 0, nBlockNum = 0, kBlockNum = 0;
    uint32_t mIterNum = 0, nIterNum = 0, kIterNum = 0;
    uint32_t mTileBlock = 0, nTileBlock = 0, kTileBlock = 0;
    uint32_t kTailBlock = 0, mTailBlock = 0, nTailBlock = 0;
    bool kHasTail = false, mHasTail = false, nHasTail = false, kHasTailEle = false;
    uint32_t kTailEle = 0;
};

// Each step multiplies up to 2048 rows of A by one fractal of B, so that any size fits L0A and L0B.
template <class T>
constexpr GemmTiling GetGemmTiling(uint32_t m, uint32_t k, uint32_t n) {
    constexpr uint32_t kMostFractals = 128;
    GemmTiling tiling;
    const uint32_t lines = tiling.blockSize;
    tiling.dtypeSize = sizeof(T);
    tiling.c0Size = ONE_BLK_SIZE / sizeof(T);
    tiling.mNum = m;
    tiling.nNum = n;
    tiling.kNum = k;
    tiling.mBlockNum = (m + lines - 1) / lines;
    tiling.nIterNum = tiling.nBlockNum = (n + lines - 1) / lines;
    tiling.kIterNum = tiling.kBlockNum = (k + tiling.c0Size - 1) / tiling.c0Size;
    tiling.roundM = tiling.mBlockNum * lines;
    tiling.roundN = tiling.nBlockNum * lines;
    tiling.roundK = tiling.kBlockNum * tiling.c0Size;
    tiling.mIterNum = (tiling.mBlockNum + kMostFractals - 1) / kMostFractals;
    tiling.mTileBlock = tiling.mIterNum > 1 ? kMostFractals : tiling.mBlockNum;
    tiling.mHasTail = tiling.mIterNum > 1 && tiling.mBlockNum % kMostFractals != 0;
    tiling.mTailBlock = tiling.mHasTail ? tiling.mBlockNum % kMostFractals : tiling.mTileBlock;
    tiling.nTileBlock = tiling.nTailBlock = tiling.kTileBlock = tiling.kTailBlock = 1;
    tiling.kTailEle = k % tiling.c0Size;
    tiling.kHasTailEle = tiling.kTailEle != 0;
    return tiling;
}

// The tiling changes no result, so the call follows GetGemmTiling's whatever it is given.
template <class T, class U, class S>
void Gemm(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<S>& src1, uint32_t m, uint32_t k,
          uint32_t n, const GemmTiling& /*tiling*/, bool partialsum = true, int32_t initValue = 0, TOPROPE_SITE) {
    static_assert(!toprope::kChip.has_fixpipe || sizeof(T) == 0,
                  "Gemm exists only on Ascend310P; use Mmad or the Matmul object");
    const toprope::abi::Composite call({"Gemm", site});
    if (m < 1 || m > 4096 || n < 1 || n > 4096 || k < 1 || k > 32768 / sizeof(U))
        call.refuse("takes m and n from 1 to 4096, and a k of 1 to 32768 bytes");
    const GemmTiling plan = GetGemmTiling<U>(m, k, n);
    const uint32_t lines = plan.blockSize;
    const uint32_t fractal = lines * plan.c0Size;
    const bool is_in_ub = dst.GetPosition() != static_cast<int32_t>(TPosition::CO1);
    const LocalTensor<T> sums = is_in_ub ? LocalTensor<T>(TPosition::CO1, 0, plan.roundM * plan.roundN, site) : dst;
    const LocalTensor<U> left(TPosition::A2, 0, plan.mTileBlock * fractal, site);
    const LocalTensor<S> right(TPosition::B2, 0, fractal, site);
    for (uint32_t depth = 0; depth < plan.kBlockNum; ++depth) {
        const uint32_t terms = depth + 1 == plan.kBlockNum && plan.kHasTailEle ? plan.kTailEle : plan.c0Size;
        for (uint32_t tile = 0; tile < plan.mIterNum; ++tile) {
            const uint32_t row = tile * plan.mTileBlock;
            const uint32_t rows = tile + 1 == plan.mIterNum ? plan.mTailBlock : plan.mTileBlock;
            PipeBarrier<PIPE_ALL>(site);
            LoadData(left, src0[(depth * plan.mBlockNum + row) * fractal], LoadData2DParams{0, rows, 1, 0, 0, false, 0},
                     site);
            for (uint32_t column = 0; column < plan.nBlockNum; ++column) {
                LoadData(right, src1[(depth * plan.nBlockNum + column) * fractal],
                         LoadData2DParams{0, 1, 1, 0, 0, false, 0}, site);
                PipeBarrier<PIPE_ALL>(site);
                Mmad(sums[(column * plan.mBlockNum + row) * lines * lines], left, right,
                     MmadParams{rows * lines, lines, terms, 0, false, depth == 0 && initValue != 0}, site);
                PipeBarrier<PIPE_ALL>(site);
            }
        }
    }
    if (!is_in_ub || partialsum) return;
    DataCopy(dst, sums, DataCopyParams{1, plan.mBlockNum * plan.nBlockNum, 0, 0},
             DataCopyEnhancedParams{BlockMode::BLOCK_MODE_MATRIX}, site);
}

}  // namespace AscendC
