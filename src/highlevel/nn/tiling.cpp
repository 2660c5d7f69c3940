// The host's side. Our kernels read only the shape from a tiling, so the fields that place temporaries stay zero.
#include "toprope/nn/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "toprope/nn/softmax_split.h"

void toprope::save_tiling(const char* name, const void* tiling, size_t bytes, void* buffer, size_t capacity) {
    if (buffer != nullptr && capacity >= bytes) {
        std::memcpy(buffer, tiling, bytes);
        return;
    }
    fmt::print(stderr, "toprope: {}::SaveToBuffer needs a buffer of {} bytes, but was given {}\n", name, bytes,
               buffer == nullptr ? "a null pointer" : fmt::to_string(capacity));
}

namespace AscendC {
namespace {

using toprope::nn::Dims;
using Platform = platform_ascendc::PlatformAscendC;

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kLanes = 64;

// In bytes: whole blocks, and at least one.
struct Sizes {
    Sizes(uint64_t step_bytes, uint64_t steps)
        : least(in_blocks(step_bytes)), most(in_blocks(least * std::clamp<uint64_t>(steps, 1, UINT32_MAX))) {}

    static uint32_t in_blocks(uint64_t bytes) {
        return static_cast<uint32_t>(
            std::clamp<uint64_t>((bytes + kBlockBytes - 1) / kBlockBytes, 1, INT32_MAX / kBlockBytes) * kBlockBytes);
    }

    void give(uint32_t& max_value, uint32_t& min_value) const {
        max_value = most;
        min_value = least;
    }

    uint32_t least;
    uint32_t most;
};

// From one row of floats to all of them.
Sizes row_sizes(uint64_t rows, uint64_t width) { return {width * sizeof(float), rows}; }
Sizes bsh_sizes(const Dims& shape) { return row_sizes(uint64_t{shape.first[0]} * shape.first[1], shape.first[2]); }
Sizes batch_sizes(const Dims& shape) {
    return row_sizes(uint64_t{shape.first[1]} * shape.first[2] / 8, uint64_t{shape.first[0]} * 8);
}
Sizes flat_sizes(const Dims& shape) { return row_sizes(uint64_t{shape.outer} * shape.last / kLanes, kLanes); }
// A float for each repeat of a row.
Sizes partial_sizes(uint32_t width) { return row_sizes(1, width / kLanes + 1); }
Sizes pair_sizes(uint64_t count) { return row_sizes(1, count * 2); }

Sizes softmax_sizes(const Dims& shape, bool is_basic = false) {
    const uint32_t step = is_basic ? 8 : 1;
    return {toprope::nn::softmax_row_bytes(shape.last) * step, (uint64_t{shape.outer} + step - 1) / step};
}

float reciprocal(uint32_t count) { return count == 0 ? 0 : 1.0F / static_cast<float>(count); }

// Documented.
bool is_basic_block(uint32_t rows, uint32_t width) { return rows % 8 == 0 && width % kLanes == 0 && width < 2048; }

bool suits_bsh(const Dims& shape, const Dims& origin, uint32_t type_bytes, bool is_basic) {
    return shape.rank == 3 && origin.rank == 3 && shape.outer == origin.outer && shape.outer != 0 && origin.last != 0 &&
           origin.last <= shape.last && (type_bytes == 2 || type_bytes == 4) &&
           (!is_basic || (is_basic_block(shape.outer, shape.last) && origin.last == shape.last));
}

bool suits_batch(const Dims& shape, const Dims& origin, uint32_t type_bytes, bool is_basic) {
    const uint32_t width = shape.first[1] * shape.first[2];
    return shape.rank == 3 && origin.rank == 3 && origin.first[0] != 0 && width != 0 &&
           width * type_bytes % kBlockBytes == 0 && (!is_basic || is_basic_block(origin.first[0], width));
}

bool suits_top_k(int32_t inner, int32_t rows, int32_t k, TopKMode mode) {
    return inner % 32 == 0 && k >= 1 && k <= inner && rows >= 1 && rows <= (INT32_MAX - 32) / inner &&
           (mode == TopKMode::TOPK_NORMAL || inner == 32);
}

size_t rank_of(DataFormat format) {
    return format == DataFormat::NCDHW          ? 5
           : format == DataFormat::NDC1HWC0     ? 6
           : format == DataFormat::FRACTAL_Z_3D ? 7
                                                : 0;
}

// Of {B, S, stored H, original H}, where the last may be left out.
uint32_t original_width(const Dims& shape) { return shape.first[shape.rank > 3 ? 3 : 2]; }

template <class Tiling>
void describe_bsh(const Dims& shape, uint32_t original, Tiling& tiling) {
    tiling = {};
    tiling.bLength = shape.first[0];
    tiling.sLength = shape.first[1];
    tiling.hLength = shape.first[2];
    tiling.originalHLength = original;
}

template <class Tiling>
void describe_layer(const Dims& shape, uint32_t original, uint32_t workspace_bytes, Tiling& tiling) {
    describe_bsh(shape, original, tiling);
    tiling.meanVarSize = tiling.bLength * tiling.sLength;
    tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
    tiling.tmpBufSize = workspace_bytes / sizeof(float);
    tiling.lastDimValueBack = reciprocal(original);
}

void describe_separate(const Dims& shape, tiling::LayerNormSeparateTiling& tiling) {
    tiling = {};
    tiling.aLength = tiling.meanVarSize = shape.outer;
    tiling.rLength = shape.last;
    tiling.rValueBack = reciprocal(shape.last);
}

void describe_groups(const Dims& shape, uint32_t type_bytes, uint32_t groups, tiling::GroupNormTiling& tiling) {
    const uint32_t block = kBlockBytes / std::clamp(type_bytes, 1U, kBlockBytes);
    tiling = {};
    tiling.n = shape.first[0];
    tiling.c = shape.first[1];
    tiling.hw = shape.first[2] * shape.first[3];
    tiling.g = groups;
    tiling.d = groups == 0 ? 0 : tiling.c / groups;
    tiling.hwAlignSize = (tiling.hw + block - 1) / block * block;
    tiling.dhwAlignSize = tiling.d * tiling.hwAlignSize;
    tiling.inputXSize = tiling.n * tiling.c * tiling.hwAlignSize;
    tiling.meanVarSize = tiling.n * groups;
    tiling.factor = reciprocal(tiling.d * tiling.hw);
}

tiling::ConfusionTransposeTiling transpose_tiling(const Dims& shape) {
    return {static_cast<uint32_t>(shape.rank), shape.first[0], shape.first[1], shape.first[2], shape.first[3]};
}

}  // namespace

uint32_t GetSoftMaxMaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).most;
}

uint32_t GetSoftMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).least;
}

uint32_t GetLogSoftMaxMaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).most;
}

uint32_t GetLogSoftMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).least;
}

uint32_t GetSoftMaxFlashMaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isUpdate*/,
                                   bool /*isReuseSource*/) {
    return softmax_sizes(shape).most;
}

uint32_t GetSoftMaxFlashMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isUpdate*/,
                                   bool /*isReuseSource*/) {
    return softmax_sizes(shape).least;
}

uint32_t GetSoftMaxGradMaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isFront*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).most;
}

uint32_t GetSoftMaxGradMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isFront*/, bool /*isReuseSource*/) {
    return softmax_sizes(shape).least;
}

uint32_t GetSoftMaxFlashV2MaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*stateTypeSize*/,
                                     bool /*isUpdate*/, bool isBasicBlock, bool /*isFlashOutputBrc*/) {
    return softmax_sizes(shape, isBasicBlock).most;
}

uint32_t GetSoftMaxFlashV2MinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*stateTypeSize*/,
                                     bool /*isUpdate*/, bool isBasicBlock, bool /*isFlashOutputBrc*/) {
    return softmax_sizes(shape, isBasicBlock).least;
}

void GetSoftMaxFlashV3MaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*stateTypeSize*/,
                                    uint32_t& maxValue, uint32_t& minValue, bool /*isUpdate*/, bool /*isBasicBlock*/) {
    softmax_sizes(shape).give(maxValue, minValue);
}

void SoftMaxTilingFunc(const Dims& shape, uint32_t typeSize, uint32_t workspaceSize, tiling::SoftMaxTiling& tiling) {
    tiling = toprope::nn::split_softmax<tiling::SoftMaxTiling>(shape.outer, shape.last, typeSize, workspaceSize);
}

void LogSoftMaxTilingFunc(const Dims& shape, uint32_t typeSize, uint32_t workspaceSize,
                          tiling::LogSoftMaxTiling& tiling) {
    tiling = toprope::nn::split_softmax<tiling::LogSoftMaxTiling>(shape.outer, shape.last, typeSize, workspaceSize);
}

void SoftMaxFlashTilingFunc(const Dims& shape, uint32_t typeSize, uint32_t workspaceSize, tiling::SoftMaxTiling& tiling,
                            bool /*isUpdate*/) {
    tiling = toprope::nn::split_softmax<tiling::SoftMaxTiling>(shape.outer, shape.last, typeSize, workspaceSize);
}

void SoftMaxGradTilingFunc(const Dims& shape, uint32_t typeSize, uint32_t workspaceSize, tiling::SoftMaxTiling& tiling,
                           bool /*isFront*/) {
    tiling = toprope::nn::split_softmax<tiling::SoftMaxTiling>(shape.outer, shape.last, typeSize, workspaceSize);
}

void SoftMaxFlashV2TilingFunc(const Dims& shape, uint32_t /*typeSize*/, uint32_t stateTypeSize, uint32_t workspaceSize,
                              tiling::SoftMaxTiling& tiling, bool /*isUpdate*/, bool /*isBasicBlock*/,
                              bool isFlashOutputBrc) {
    tiling = toprope::nn::split_softmax<tiling::SoftMaxTiling>(shape.outer, shape.last,
                                                               isFlashOutputBrc ? 0 : stateTypeSize, workspaceSize);
}

void SoftMaxFlashV3TilingFunc(const Dims& shape, uint32_t /*typeSize*/, uint32_t stateTypeSize, uint32_t workspaceSize,
                              tiling::SoftMaxTiling& tiling, bool /*isUpdate*/, bool /*isBasicBlock*/) {
    tiling = toprope::nn::split_softmax<tiling::SoftMaxTiling>(shape.outer, shape.last, stateTypeSize, workspaceSize);
}

bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, uint32_t typeSize) {
    return is_basic_block(tiling.splitM, tiling.splitK) && tiling.tailM == 0 &&
           tiling.splitK * typeSize >= kRepeatBytes;
}

void GetLayerNormMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t& maxValue,
                               uint32_t& minValue) {
    bsh_sizes(shape).give(maxValue, minValue);
}

void GetLayerNormGradMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t& maxValue,
                                   uint32_t& minValue) {
    bsh_sizes(shape).give(maxValue, minValue);
}

void GetLayerNormGradBetaMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                       uint32_t& maxValue, uint32_t& minValue) {
    bsh_sizes(shape).give(maxValue, minValue);
}

void GetLayerNormMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, bool /*isComputeRstd*/,
                               bool /*isOnlyOutput*/, uint32_t& maxValue, uint32_t& minValue) {
    row_sizes(shape.outer, shape.last).give(maxValue, minValue);
}

void GetNormalizeMaxMinTmpSize(const Dims& shape, uint32_t /*weightTypeSize*/, uint32_t /*typeSize*/,
                               bool /*isReuseSource*/, bool /*isComputeRstd*/, bool /*isOnlyOutput*/,
                               uint32_t& maxValue, uint32_t& minValue) {
    row_sizes(shape.outer, shape.last).give(maxValue, minValue);
}

void GetWelfordUpdateMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*stateTypeSize*/,
                                   bool /*isReuseSource*/, bool /*isInplace*/, uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetWelfordFinalizeMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                     uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetLayerNormNDTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                              bool /*isReuseSource*/, bool /*isComputeRstd*/, tiling::LayerNormSeparateTiling& tiling) {
    describe_separate(shape, tiling);
}

void GetLayerNormMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, bool /*isComputeRstd*/,
                               bool /*isOnlyOutput*/, const Platform& /*platform*/, uint32_t& maxValue,
                               uint32_t& minValue) {
    row_sizes(shape.outer, shape.last).give(maxValue, minValue);
}

void GetNormalizeMaxMinTmpSize(const Dims& shape, uint32_t /*weightTypeSize*/, uint32_t /*typeSize*/,
                               bool /*isReuseSource*/, bool /*isComputeRstd*/, bool /*isOnlyOutput*/,
                               const Platform& /*platform*/, uint32_t& maxValue, uint32_t& minValue) {
    row_sizes(shape.outer, shape.last).give(maxValue, minValue);
}

void GetWelfordUpdateMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*stateTypeSize*/,
                                   bool /*isReuseSource*/, bool /*isInplace*/, const Platform& /*platform*/,
                                   uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetWelfordFinalizeMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                     const Platform& /*platform*/, uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetLayerNormNDTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                              bool /*isReuseSource*/, bool /*isComputeRstd*/, const Platform& /*platform*/,
                              tiling::LayerNormSeparateTiling& tiling) {
    describe_separate(shape, tiling);
}

bool GetRmsNormMaxMinTmpSize(const Dims& shape, uint32_t typeSize, uint32_t& maxValue, uint32_t& minValue,
                             bool isBasicBlock) {
    bsh_sizes(shape).give(maxValue, minValue);
    return suits_bsh(shape, shape, typeSize, isBasicBlock);
}

bool GetDeepNormMaxMinTmpSize(const Dims& shape, uint32_t typeSize, bool /*isReuseSource*/, bool isBasicBlock,
                              uint32_t& maxValue, uint32_t& minValue) {
    bsh_sizes(shape).give(maxValue, minValue);
    return suits_bsh(shape, shape, typeSize, isBasicBlock);
}

bool GetBatchNormMaxMinTmpSize(const Dims& shape, const Dims& originShape, uint32_t typeSize, bool /*isReuseSource*/,
                               uint32_t& maxValue, uint32_t& minValue, bool isBasicBlock) {
    batch_sizes(shape).give(maxValue, minValue);
    return suits_batch(shape, originShape, typeSize, isBasicBlock);
}

void GetGroupNormMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t /*groupNum*/,
                               uint32_t& maxValue, uint32_t& minValue) {
    row_sizes(uint64_t{shape.first[0]} * shape.first[1], uint64_t{shape.first[2]} * shape.first[3])
        .give(maxValue, minValue);
}

void GetLayerNormNDTilingInfo(const Dims& shape, uint32_t workspaceSize, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                              tiling::LayerNormTiling& tiling) {
    describe_layer(shape, original_width(shape), workspaceSize, tiling);
}

void GetLayerNormNDTillingInfo(const Dims& shape, uint32_t workspaceSize, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                               tiling::LayerNormTiling& tiling) {
    describe_layer(shape, original_width(shape), workspaceSize, tiling);
}

void GetLayerNormGradNDTilingInfo(const Dims& shape, uint32_t workspaceSize, uint32_t /*typeSize*/,
                                  bool /*isReuseSource*/, tiling::LayerNormGradTiling& tiling) {
    describe_bsh(shape, original_width(shape), tiling);
    tiling.stackBufferSize = workspaceSize;
}

void GetLayerNormGradBetaNDTilingInfo(const Dims& shape, uint32_t workspaceSize, uint32_t /*typeSize*/,
                                      bool /*isReuseSource*/, tiling::LayerNormGradBetaTiling& tiling) {
    describe_bsh(shape, original_width(shape), tiling);
    tiling.stackBufferSize = workspaceSize;
    tiling.bsLength = tiling.bLength * tiling.sLength;
    tiling.bshLength = tiling.bsLength * tiling.hLength;
}

bool GetRmsNormTilingInfo(const Dims& shape, const Dims& originShape, uint32_t workspaceSize, uint32_t typeSize,
                          tiling::RmsNormTiling& tiling, bool isBasicBlock) {
    describe_bsh(shape, originShape.last, tiling);
    tiling.reciprocalOfHLength = reciprocal(originShape.last);
    return suits_bsh(shape, originShape, typeSize, isBasicBlock) && workspaceSize >= bsh_sizes(shape).least;
}

bool GetDeepNormTilingInfo(const Dims& shape, const Dims& originShape, uint32_t workspaceSize, uint32_t typeSize,
                           bool /*isReuseSource*/, bool isBasicBlock, tiling::DeepNormTiling& tiling) {
    describe_layer(shape, originShape.last, workspaceSize, tiling);
    return suits_bsh(shape, originShape, typeSize, isBasicBlock) && workspaceSize >= bsh_sizes(shape).least;
}

bool GetBatchNormNDTilingInfo(const Dims& shape, const Dims& originShape, uint32_t workspaceSize, uint32_t typeSize,
                              bool /*isReuseSource*/, tiling::BatchNormTiling& tiling, bool isBasicBlock) {
    tiling = {};
    tiling.originalBLength = originShape.first[0];
    tiling.meanVarSize = shape.first[1] * shape.first[2];
    tiling.firstDimValueBack = reciprocal(tiling.originalBLength);
    return suits_batch(shape, originShape, typeSize, isBasicBlock) && workspaceSize >= batch_sizes(shape).least;
}

void GetGroupNormNDTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t typeSize, bool /*isReuseSource*/,
                              uint32_t groupNum, tiling::GroupNormTiling& tiling) {
    describe_groups(shape, typeSize, groupNum, tiling);
}

void GetReduceSumMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                               bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceMeanMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                                bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue,
                                uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceProdMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                                bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue,
                                uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceMaxMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                               bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceMinMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                               bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceAnyMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                               bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetReduceAllMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*type*/, ReducePattern /*pattern*/,
                               bool /*isSrcInnerPad*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    partial_sizes(shape.last).give(maxValue, minValue);
}

void GetSumMaxMinTmpSize(uint32_t n, uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t& maxValue,
                         uint32_t& minValue) {
    partial_sizes(n).give(maxValue, minValue);
}

void GetMeanMaxMinTmpSize(uint32_t n, uint32_t typeSize, uint32_t accTypeSize, bool /*isReuseSource*/,
                          uint32_t& maxValue, uint32_t& minValue) {
    (accTypeSize > typeSize ? row_sizes(1, n) : partial_sizes(n)).give(maxValue, minValue);
}

void GetMeanTmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount, uint32_t& extraBuffer) {
    maxLiveNodeCount = typeSize == 2 ? 2 : 1;
    extraBuffer = 0;
}

void GetReduceXorSumMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t& maxValue,
                                  uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetBroadCastMaxMinTmpSize(const Platform& /*platform*/, const Dims& /*srcShape*/, const Dims& shape,
                               uint32_t /*typeSize*/, bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetPadMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetUnPadMaxMinTmpSize(const Platform& /*platform*/, const Dims& shape, uint32_t /*typeSize*/, uint32_t& maxValue,
                           uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void PadTilingFunc(const Dims& shape, const Dims& originShape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                   tiling::PadTiling& tiling) {
    tiling = {shape.outer, shape.last, originShape.last};
}

void UnPadTilingFunc(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                     tiling::UnPadTiling& tiling) {
    tiling = {shape.outer, shape.last};
}

void GetTransposeMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*transposeType*/, uint32_t& maxValue,
                               uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetTransposeTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                            uint32_t /*transposeType*/, tiling::ConfusionTransposeTiling& tiling) {
    tiling = transpose_tiling(shape);
}

void GetConfusionTransposeMaxMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, uint32_t /*transposeType*/,
                                        uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
}

void GetConfusionTransposeTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                                     uint32_t /*transposeType*/, tiling::ConfusionTransposeTiling& tiling) {
    tiling = transpose_tiling(shape);
}

void GetConfusionTransposeOnlyTilingInfo(const Dims& shape, uint32_t /*workspaceSize*/, uint32_t /*typeSize*/,
                                         tiling::ConfusionTransposeTiling& tiling) {
    tiling = transpose_tiling(shape);
}

bool GetTransDataMaxMinTmpSize(const Platform& /*platform*/, const Dims& shape, const Dims& dstShape,
                               toprope::nn::AnyDataType /*type*/, const TransDataConfig& config, uint32_t& maxValue,
                               uint32_t& minValue) {
    flat_sizes(shape).give(maxValue, minValue);
    return shape.rank == rank_of(config.srcFormat) && dstShape.rank == rank_of(config.dstFormat) && shape.rank != 0 &&
           dstShape.rank != 0 && (config.srcFormat == DataFormat::NCDHW) != (config.dstFormat == DataFormat::NCDHW);
}

uint32_t GetSelectMaxTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                             const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/) {
    return flat_sizes(maskShape).most;
}

uint32_t GetSelectMinTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                             const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/) {
    return flat_sizes(maskShape).least;
}

void GetSelectMaxMinTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                            const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/, uint32_t& maxValue,
                            uint32_t& minValue) {
    flat_sizes(maskShape).give(maxValue, minValue);
}

uint32_t GetSelectWithBytesMaskMaxTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                                          const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/) {
    return flat_sizes(maskShape).most;
}

uint32_t GetSelectWithBytesMaskMinTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                                          const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/) {
    return flat_sizes(maskShape).least;
}

void GetSelectWithBytesMaskMaxMinTmpSize(const Dims& /*src0Shape*/, const Dims& /*src1Shape*/, uint32_t /*typeSize*/,
                                         const Dims& maskShape, uint32_t /*maskTypeSize*/, bool /*isReuseMask*/,
                                         uint32_t& maxValue, uint32_t& minValue) {
    flat_sizes(maskShape).give(maxValue, minValue);
}

uint32_t GetDropOutMaxTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return row_sizes(shape.first[0] * uint64_t{shape.first[1]} / kLanes, kLanes).most;
}

uint32_t GetDropOutMinTmpSize(const Dims& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
    return row_sizes(shape.first[0] * uint64_t{shape.first[1]} / kLanes, kLanes).least;
}

void GetDropOutMaxMinTmpSize(const Dims& shape, uint32_t typeSize, bool isReuseSource, uint32_t& maxValue,
                             uint32_t& minValue) {
    maxValue = GetDropOutMaxTmpSize(shape, typeSize, isReuseSource);
    minValue = GetDropOutMinTmpSize(shape, typeSize, isReuseSource);
}

uint32_t GetConcatTmpSize(const Platform& /*platform*/, uint32_t /*count*/, uint32_t /*typeSize*/) { return 0; }

uint32_t GetSortTmpSize(const Platform& /*platform*/, uint32_t count, uint32_t /*typeSize*/) {
    return pair_sizes(count).least;
}

void GetSortMaxMinTmpSize(const Dims& shape, toprope::nn::AnyDataType /*valueType*/,
                          toprope::nn::AnyDataType /*indexType*/, bool /*isReuseSource*/, const SortConfig& /*config*/,
                          uint32_t& maxValue, uint32_t& minValue) {
    pair_sizes(uint64_t{shape.outer} * shape.last).give(maxValue, minValue);
}

bool GetTopKMaxMinTmpSize(const Platform& /*platform*/, int32_t inner, int32_t outter, bool /*isReuseSource*/,
                          bool /*isInitIndex*/, TopKMode mode, bool /*isLargest*/, uint32_t /*typeSize*/,
                          uint32_t& maxValue, uint32_t& minValue) {
    pair_sizes(static_cast<uint32_t>(inner)).give(maxValue, minValue);
    return suits_top_k(inner, outter, 1, mode);
}

bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t k, bool /*isReuseSource*/, bool /*isInitIndex*/,
                          TopKMode mode, bool /*isLargest*/, toprope::nn::AnyDataType /*type*/,
                          const TopKConfig& /*config*/, uint32_t& maxValue, uint32_t& minValue) {
    pair_sizes(static_cast<uint32_t>(inner)).give(maxValue, minValue);
    return suits_top_k(inner, outter, k, mode);
}

bool TopKTilingFunc(const Platform& /*platform*/, int32_t inner, int32_t outter, int32_t k, uint32_t /*typeSize*/,
                    bool /*isInitIndex*/, TopKMode mode, bool /*isLargest*/, tiling::TopkTiling& tiling) {
    tiling = {};
    if (!suits_top_k(inner, outter, k, mode)) return false;
    tiling.allDataSize = inner * outter;
    tiling.sortRepeat = static_cast<uint32_t>(inner) / 32;
    tiling.kAlignFourBytes = (k + 7) / 8 * 8;
    tiling.kAlignTwoBytes = (k + 15) / 16 * 16;
    return true;
}

}  // namespace AscendC
