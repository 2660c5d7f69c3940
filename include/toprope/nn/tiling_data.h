// The tiling structures of the high-level calls on rows and shapes, which the host fills and kernels read.
// Usable from C++11.
#pragma once

#include <cstdint>

// Programs store these bytes, so the order is fixed. U(name) is a uint32_t; X(type, name) is anything else.
// clang-format off
#define TOPROPE_SOFT_MAX_FIELDS(U, X) \
    U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM) \
    U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
#define TOPROPE_BATCH_NORM_FIELDS(U, X) \
    U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) U(inputTailPos) \
    U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) X(float, firstDimValueBack) \
    U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)
#define TOPROPE_DEEP_NORM_FIELDS(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, lastDimValueBack)
#define TOPROPE_GROUP_NORM_FIELDS(U, X) \
    U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, factor) X(bool, smallShape)
#define TOPROPE_LAYER_NORM_FIELDS(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, lastDimValueBack)
#define TOPROPE_LAYER_NORM_SEPARATE_FIELDS(U, X) \
    U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) X(float, k2Rec) X(float, k2RRec) U(inputXSize) \
    U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) \
    U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(arCurLength) U(aCurLength) \
    X(float, rValueBack)
#define TOPROPE_LAYER_NORM_GRAD_FIELDS(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) U(nohCalSize) U(loopNum) \
    U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize) \
    U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) \
    U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) U(tmpTensor1Pos) U(tmpTensor1Size) \
    U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) U(lastDimValueBackMulTwo)
#define TOPROPE_LAYER_NORM_GRAD_BETA_FIELDS(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) U(bsLength) U(oneCalSize) \
    U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength) \
    U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
#define TOPROPE_RMS_NORM_FIELDS(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) X(float, reciprocalOfHLength) U(mainBshLength) \
    U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)
#define TOPROPE_TOPK_FIELDS(U, X) \
    X(int32_t, tmpLocalSize) X(int32_t, allDataSize) X(int32_t, innerDataSize) U(sortRepeat) \
    X(int32_t, mrgSortRepeat) X(int32_t, kAlignFourBytes) X(int32_t, kAlignTwoBytes) X(int32_t, maskOffset) \
    X(int32_t, maskVreducev2FourBytes) X(int32_t, maskVreducev2TwoBytes) X(int32_t, mrgSortSrc1offset) \
    X(int32_t, mrgSortSrc2offset) X(int32_t, mrgSortSrc3offset) X(int32_t, mrgSortTwoQueueSrc1Offset) \
    X(int32_t, mrgFourQueueTailPara1) X(int32_t, mrgFourQueueTailPara2) X(int32_t, srcIndexOffset) \
    U(copyUbToUbBlockCount) X(int32_t, topkMrgSrc1MaskSizeOffset) X(int32_t, topkNSmallSrcIndexOffset) \
    U(vreduceValMask0) U(vreduceValMask1) U(vreduceIdxMask0) U(vreduceIdxMask1) X(uint16_t, vreducehalfValMask0) \
    X(uint16_t, vreducehalfValMask1) X(uint16_t, vreducehalfValMask2) X(uint16_t, vreducehalfValMask3) \
    X(uint16_t, vreducehalfValMask4) X(uint16_t, vreducehalfValMask5) X(uint16_t, vreducehalfValMask6) \
    X(uint16_t, vreducehalfValMask7)
// The reference lists no fields for the last three.
#define TOPROPE_PAD_FIELDS(U, X) \
    U(srcHeight) U(srcWidth) U(srcOriWidth)
#define TOPROPE_UN_PAD_FIELDS(U, X) \
    U(srcHeight) U(srcWidth)
#define TOPROPE_CONFUSION_TRANSPOSE_FIELDS(U, X) \
    U(rank) U(dim0) U(dim1) U(dim2) U(dim3)

#define TOPROPE_PLAIN_NN_TILINGS(ROW) \
    ROW(SoftMaxTiling, TOPROPE_SOFT_MAX_FIELDS) \
    ROW(LogSoftMaxTiling, TOPROPE_SOFT_MAX_FIELDS) \
    ROW(BatchNormTiling, TOPROPE_BATCH_NORM_FIELDS) \
    ROW(DeepNormTiling, TOPROPE_DEEP_NORM_FIELDS) \
    ROW(GroupNormTiling, TOPROPE_GROUP_NORM_FIELDS) \
    ROW(LayerNormTiling, TOPROPE_LAYER_NORM_FIELDS) \
    ROW(LayerNormSeparateTiling, TOPROPE_LAYER_NORM_SEPARATE_FIELDS) \
    ROW(LayerNormGradTiling, TOPROPE_LAYER_NORM_GRAD_FIELDS) \
    ROW(LayerNormGradBetaTiling, TOPROPE_LAYER_NORM_GRAD_BETA_FIELDS) \
    ROW(RmsNormTiling, TOPROPE_RMS_NORM_FIELDS) \
    ROW(TopkTiling, TOPROPE_TOPK_FIELDS) \
    ROW(PadTiling, TOPROPE_PAD_FIELDS) \
    ROW(UnPadTiling, TOPROPE_UN_PAD_FIELDS)
#define TOPROPE_NN_TILINGS(ROW) \
    TOPROPE_PLAIN_NN_TILINGS(ROW) \
    ROW(ConfusionTransposeTiling, TOPROPE_CONFUSION_TRANSPOSE_FIELDS)
// clang-format on

namespace toprope {

// Published kernels set such fields in functions that they never call. What each means is unknown.
struct UnlistedField {
    template <class T>
    const UnlistedField& operator=(T /*value*/) const {
        static_assert(sizeof(T) == 0, "filling a ConfusionTransposeTiling by hand is not implemented yet");
        return *this;
    }
};

}  // namespace toprope

namespace AscendC {  // NOLINT(modernize-concat-nested-namespaces): C++11
namespace tiling {

#define TOPROPE_FIELD(type, name) type name = 0;
#define TOPROPE_WORD(name) TOPROPE_FIELD(uint32_t, name)
#define TOPROPE_STRUCTURE(Name, FIELDS)     \
    struct Name {                           \
        FIELDS(TOPROPE_WORD, TOPROPE_FIELD) \
    };
TOPROPE_PLAIN_NN_TILINGS(TOPROPE_STRUCTURE)
struct ConfusionTransposeTiling {
    TOPROPE_CONFUSION_TRANSPOSE_FIELDS(TOPROPE_WORD, TOPROPE_FIELD)
    static constexpr toprope::UnlistedField param0{}, param1{}, param2{}, param3{}, param4{}, param5{};
};
#undef TOPROPE_STRUCTURE
#undef TOPROPE_WORD
#undef TOPROPE_FIELD

}  // namespace tiling
}  // namespace AscendC

#define TOPROPE_GLOBAL_NAME(Name, FIELDS) using AscendC::tiling::Name;
TOPROPE_NN_TILINGS(TOPROPE_GLOBAL_NAME)  // NOLINT(misc-unused-using-decls)
#undef TOPROPE_GLOBAL_NAME
