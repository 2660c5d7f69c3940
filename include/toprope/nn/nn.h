// The high-level calls that work on rows and shapes.
#pragma once

#include "toprope/ascendc/basic.h"
#include "toprope/nn/parameters.h"

namespace toprope::nn {

template <class Axes, class T>
void reduce(const abi::HighLevelCall& call, abi::AxisReduction::Form form, const AscendC::LocalTensor<T>& dst,
            const AscendC::LocalTensor<T>& src, const uint32_t* shape, bool is_padded, bool may_spend_source) {
    constexpr bool kKeepsRows = std::is_same_v<Axes, AscendC::Pattern::Reduce::AR>;
    static_assert(kKeepsRows || std::is_same_v<Axes, AscendC::Pattern::Reduce::RA>,
                  "a reduction's pattern is Pattern::Reduce::AR or RA");
    constexpr uint32_t kBlock = abi::kBlockBytes / sizeof(T);
    const uint32_t pitch = is_padded ? (shape[1] + kBlock - 1) / kBlock * kBlock : shape[1];
    abi::reduce_axis(call, {form,
                            {shape[0], pitch, shape[1]},
                            kKeepsRows,
                            any(dst),
                            any(src),
                            type_of<T>(),
                            kIsExtended,
                            may_spend_source});
}

template <class T, class U>
void select(const abi::HighLevelCall& call, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
            T other, const AscendC::LocalTensor<U>& mask, const AscendC::SelectWithBytesMaskShapeInfo& info,
            bool zero_keeps, bool may_spend_mask) {
    TOPROPE_NN_REQUIRE(Select, T, Floats, Basic);
    TOPROPE_NN_REQUIRE(Select, U, Masks, Basic);
    abi::select_by_mask(
        call, {any(dst), any(src), any(mask), info.firstAxis, info.srcLastAxis, info.maskLastAxis, may_spend_mask},
        zero_keeps, to_bits(other));
}

// Both of the algorithms are stable, so they give one result.
template <class T>
void sort(const abi::HighLevelCall& call, const AscendC::SortConfig& config, const AscendC::LocalTensor<T>& dst,
          const abi::AnyTensor& dst_indices, const AscendC::LocalTensor<T>& src, const abi::AnyTensor& src_indices,
          uint32_t count) {
    TOPROPE_NN_REQUIRE(Sort with a SortConfig, T, Ordered, Extended);
    abi::rank(call, {abi::Ranking::Form::Sort, 1, count, count, count, config.isDescend, any(dst), dst_indices,
                     any(src), src_indices});
}

}  // namespace toprope::nn

namespace AscendC {

// The calls that may be given a temporary buffer, first with one and then without.
// NOLINTBEGIN(readability-duplicate-include,bugprone-macro-parentheses)
#define TOPROPE_TMP const LocalTensor<uint8_t>&sharedTmpBuffer,
#define TOPROPE_NN_CALL(name) (toprope::abi::HighLevelCall{#name, site, toprope::any(sharedTmpBuffer)})
#include "toprope/nn/norms-inl.h"
#include "toprope/nn/shapes-inl.h"
#include "toprope/nn/softmax-inl.h"
#undef TOPROPE_NN_CALL
#undef TOPROPE_TMP

#define TOPROPE_TMP
#define TOPROPE_NN_CALL(name) (toprope::abi::HighLevelCall{#name, site})
#include "toprope/nn/norms-inl.h"
#include "toprope/nn/shapes-inl.h"
#include "toprope/nn/softmax-inl.h"
#undef TOPROPE_NN_CALL
#undef TOPROPE_TMP
// NOLINTEND(readability-duplicate-include,bugprone-macro-parentheses)

template <class T1, class T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& result, const LocalTensor<T2>& max, uint32_t from, toprope::Scalar<T1> to,
                      const SoftMaxShapeInfo& shape, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(AdjustSoftMaxRes, T1, Floats, Basic);
    TOPROPE_NN_REQUIRE(AdjustSoftMaxRes, T2, Floats, Basic);
    const uint32_t rows = shape.oriSrcM != 0 && shape.oriSrcM < shape.srcM ? shape.oriSrcM : shape.srcM;
    return toprope::abi::adjust_softmax({"AdjustSoftMaxRes", site}, {{shape.srcM, shape.srcK, shape.srcK},
                                                                     rows,
                                                                     isDataFormatNZ,
                                                                     stepSizeMode != 0,
                                                                     toprope::any(result),
                                                                     toprope::any(max),
                                                                     from,
                                                                     toprope::to_bits(to)});
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*dataTypeSize1*/,
                                                 uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                                 bool /*isUpdate*/ = false, bool /*isBasicBlock*/ = false,
                                                 bool /*isDataFormatNZ*/ = false, bool isFlashOutputBrc = false) {
    return toprope::nn::split_softmax<SoftMaxTiling>(shape.srcM, shape.srcK, isFlashOutputBrc ? 0 : dataTypeSize2,
                                                     localWorkSpaceSize);
}

// The name that some kernels use for the same, with the shape or with its two lengths.
template <class Shape = SoftMaxShapeInfo, class... Options, std::enable_if_t<std::is_class_v<Shape>, int> = 0>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(const Shape& shape, Options... options) {
    return SoftMaxFlashV2TilingFunc(shape, options...);
}

template <class... Options>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t srcM, uint32_t srcK, Options... options) {
    return SoftMaxFlashV2TilingFunc({srcM, srcK, srcM, srcK}, options...);
}

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/, bool srcInnerPad,
                            BroadcastTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(GetBroadcastTilingInfo, T, Moved, Extended);
    if (srcInnerPad) toprope::abi::Composite({"GetBroadcastTilingInfo", site}).refuse("takes only srcInnerPad = false");
    tiling.rank = rank;
}

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const BroadcastTiling* tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(Broadcast with a BroadcastTiling, T, Moved, Extended);
    toprope::abi::broadcast({"Broadcast", site}, {toprope::any(dst), toprope::any(src),
                                                  tiling == nullptr ? 0 : tiling->rank, dstShape, srcShape});
}

#define TOPROPE_FILL_GLOBAL(name)                                                                        \
    template <class T>                                                                                   \
    void name(const GlobalTensor<T>& dst, uint64_t count, toprope::Exactly<T> value, TOPROPE_SITE) {     \
        TOPROPE_NN_REQUIRE(name, T, Words, Basic);                                                       \
        toprope::abi::fill_global(#name, dst.ref(), count, toprope::to_bits(value), sizeof value, site); \
    }
TOPROPE_FILL_GLOBAL(Fill)
TOPROPE_FILL_GLOBAL(InitGlobalMemory)
#undef TOPROPE_FILL_GLOBAL

#define TOPROPE_REQUIRE_PAIRS(name)                                    \
    TOPROPE_NN_REQUIRE(name, T, Floats, Basic);                        \
    static_assert(toprope::nn::since<T>(toprope::abi::RowCalls::Full), \
                  "toprope does not implement " #name " on Ascend310P's region proposals yet")

// Both count elements of `T`, as the reference's samples use them.
template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
    TOPROPE_NN_REQUIRE(GetSortLen, T, Floats, Basic);
    return count * (toprope::kChip.has_proposals ? 8 : 8 / sizeof(T));
}

template <class T>
constexpr uint32_t GetSortOffset(uint32_t position) {
    return GetSortLen<T>(position);
}

// Assumed: scores need no preparing on these chips, so `concat` becomes another name for `src`.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*tmp*/,
            [[maybe_unused]] int32_t repeatTime) {
    TOPROPE_REQUIRE_PAIRS(Concat);
    concat = src;
}

template <class T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime, TOPROPE_SITE) {
    TOPROPE_REQUIRE_PAIRS(Sort);
    // A sort that merges nothing has no use for `tmp`.
    toprope::abi::sort_pairs({"Sort", site, toprope::nn::any_if(isFullSort && repeatTime > 1, tmp)}, toprope::any(dst),
                             toprope::any(concat), toprope::any(index), repeatTime, isFullSort);
}

template <class T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
             int32_t repeatTime, TOPROPE_SITE) {
    TOPROPE_REQUIRE_PAIRS(Extract);
    toprope::abi::split_pairs({"Extract", site}, toprope::any(dstValue), toprope::any(dstIndex), toprope::any(sorted),
                              repeatTime);
}

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t* elementCountList,
             uint32_t* sortedNum, uint16_t validBit, int32_t repeatTime, TOPROPE_SITE) {
    TOPROPE_REQUIRE_PAIRS(MrgSort);
    const toprope::abi::Composite call({"MrgSort", site});
    MrgSort(dst, sortList,
            MrgSort4Info(elementCountList, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeatTime)), site);
    if constexpr (isExhaustedSuspension) {
        uint16_t taken[4];
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3], site);
        for (int way = 0; way < 4; ++way) sortedNum[way] = taken[way];
    }
}
#undef TOPROPE_REQUIRE_PAIRS

// Assumed: it prepares the compare register for a DropOut that is told not to. Ours does not use that register.
template <class T>
void DropOutBitModeInit(const LocalTensor<T>& /*sharedTmpBuffer*/) {}
inline void DropOutBitModeInit() {}

}  // namespace AscendC
