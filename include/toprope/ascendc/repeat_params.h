// The strides of a vector call's operands, in 32-byte blocks.
#pragma once

#include "toprope/ascendc/arguments.h"
#include "toprope/ascendc/constants.h"

namespace AscendC {

struct UnaryRepeatParams {
    using Block = toprope::Narrow<uint16_t>;
    using Repeat = toprope::Narrow<uint8_t>;
    constexpr UnaryRepeatParams() = default;
    constexpr UnaryRepeatParams(Block dstBlk, Block srcBlk, Repeat dstRep, Repeat srcRep, bool upperHalf = false)
        : dstBlkStride(dstBlk),
          srcBlkStride(srcBlk),
          dstRepStride(dstRep),
          srcRepStride(srcRep),
          halfBlock(upperHalf) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false;
    bool strideSizeMode = false;
    bool halfBlock = false;
};

struct BinaryRepeatParams {
    using Stride = toprope::Narrow<uint8_t>;
    constexpr BinaryRepeatParams() = default;
    constexpr BinaryRepeatParams(Stride dstBlk, Stride src0Blk, Stride src1Blk, Stride dstRep, Stride src0Rep,
                                 Stride src1Rep)
        : dstBlkStride(dstBlk),
          src0BlkStride(src0Blk),
          src1BlkStride(src1Blk),
          dstRepStride(dstRep),
          src0RepStride(src0Rep),
          src1RepStride(src1Rep) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false;
    bool strideSizeMode = false;
};

struct CopyRepeatParams {
    using Stride = toprope::Narrow<uint16_t>;
    constexpr CopyRepeatParams() = default;
    constexpr CopyRepeatParams(Stride dstBlk, Stride srcBlk, Stride dstRep, Stride srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

    uint16_t dstStride = DEFAULT_BLK_STRIDE;
    uint16_t srcStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    uint16_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

struct BrcbRepeatParams {
    using Stride = toprope::Narrow<uint16_t>;
    constexpr BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(Stride dstBlk, Stride dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};

struct GatherRepeatParams : BrcbRepeatParams {
    using BrcbRepeatParams::BrcbRepeatParams;
};

struct GatherMaskParams {
    using Byte = toprope::Narrow<uint8_t>;
    using Word = toprope::Narrow<uint16_t>;
    constexpr GatherMaskParams() = default;
    constexpr GatherMaskParams(Byte src0Blk, Word repeats, Word src0Rep, Byte src1Rep)
        : src0BlockStride(src0Blk), repeatTimes(repeats), src0RepeatStride(src0Rep), src1RepeatStride(src1Rep) {}

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

}  // namespace AscendC
