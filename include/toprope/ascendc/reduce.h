// Reductions over pairs, blocks, repeats and whole tensors.
#pragma once

#include "toprope/ascendc/elementwise.h"

namespace toprope {

template <bool kSetsMask, class T, class U>
TOPROPE_INLINE void issue_reduction(const char* name, Site site, abi::VectorOp op, AscendC::ReduceType type,
                                    const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src, Mask mask,
                                    int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                                    AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE) {
    TOPROPE_REQUIRE_OP(A reduction, ReduceRepeats, U, Floats);
    static_assert(std::is_same_v<T, U>, "a reduction's source and result have one type on this chip");
    if (type == AscendC::ReduceType::SUM) order = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
    issue({name, site, op, {static_cast<abi::Combine>(type), static_cast<abi::ReduceLayout>(order)}},
          mask.extent<U, kSetsMask>(repeats), operand(dst, 1, dst_stride), operand(src, block_stride, repeat_stride));
}

template <class T>
TOPROPE_INLINE void issue_full_reduction(const char* name, Site site, AscendC::ReduceType type,
                                         const abi::Extent& extent, const AscendC::LocalTensor<T>& dst,
                                         const AscendC::LocalTensor<T>& src, const AscendC::LocalTensor<T>& scratch,
                                         int32_t repeat_stride, bool with_index) {
    TOPROPE_REQUIRE_OP(A reduction, ReduceAll, T, Floats);
    const abi::ReduceLayout layout = with_index ? abi::ReduceLayout::ValueIndex : abi::ReduceLayout::Value;
    issue({name, site, abi::VectorOp::ReduceAll, {static_cast<abi::Combine>(type), layout}}, extent, operand(dst, 1, 0),
          operand(src, 1, repeat_stride), {}, operand(scratch));
}

}  // namespace toprope

namespace AscendC {

#define TOPROPE_REDUCE(name, op)                                                                                    \
    template <ReduceType type, class T, class U, bool isSetMask = true>                                             \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Mask mask,              \
                             int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,     \
                             TOPROPE_SITE) {                                                                        \
        static_assert(type == ReduceType::SUM || toprope::abi::VectorOp::op != toprope::abi::VectorOp::ReducePairs, \
                      "ReducePairElem only sums");                                                                  \
        toprope::issue_reduction<isSetMask>(#name, site, toprope::abi::VectorOp::op, type, dst, src, mask, repeats, \
                                            dstRepStride, srcBlkStride, srcRepStride);                              \
    }
TOPROPE_REDUCE(ReduceDataBlock, ReduceBlocks)
TOPROPE_REDUCE(ReducePairElem, ReducePairs)
#undef TOPROPE_REDUCE

template <ReduceType type, class T, class U, bool isSetMask = true>
TOPROPE_INLINE void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Mask mask,
                                 int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                                 ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TOPROPE_SITE) {
    toprope::issue_reduction<isSetMask>("ReduceRepeat", site, toprope::abi::VectorOp::ReduceRepeats, type, dst, src,
                                        mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order);
}

// The earlier names. These take the repeats before the mask.
#define TOPROPE_EARLIER_REDUCE(name, op, type)                                                                         \
    template <class T, bool isSetMask = true>                                                                          \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,                    \
                             toprope::Mask mask, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,     \
                             TOPROPE_SITE) {                                                                           \
        toprope::issue_reduction<isSetMask>(#name, site, toprope::abi::VectorOp::op, ReduceType::type, dst, src, mask, \
                                            repeats, dstRepStride, srcBlkStride, srcRepStride);                        \
    }
TOPROPE_EARLIER_REDUCE(BlockReduceSum, ReduceBlocks, SUM)
TOPROPE_EARLIER_REDUCE(BlockReduceMax, ReduceBlocks, MAX)
TOPROPE_EARLIER_REDUCE(BlockReduceMin, ReduceBlocks, MIN)
TOPROPE_EARLIER_REDUCE(PairReduceSum, ReducePairs, SUM)
#undef TOPROPE_EARLIER_REDUCE

#define TOPROPE_WHOLE_REDUCE(name, type)                                                                               \
    template <class T, bool isSetMask = true>                                                                          \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Mask mask,                 \
                             int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,        \
                             ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TOPROPE_SITE) {                       \
        toprope::issue_reduction<isSetMask>(#name, site, toprope::abi::VectorOp::ReduceRepeats, ReduceType::type, dst, \
                                            src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, order);      \
    }
TOPROPE_WHOLE_REDUCE(WholeReduceSum, SUM)
TOPROPE_WHOLE_REDUCE(WholeReduceMax, MAX)
TOPROPE_WHOLE_REDUCE(WholeReduceMin, MIN)
#undef TOPROPE_WHOLE_REDUCE

template <class T, bool isSetMask = true>
TOPROPE_INLINE void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask,
                                    int32_t /*dstBlkStride*/, int32_t srcBlkStride, int32_t dstRepStride,
                                    int32_t srcRepStride, TOPROPE_SITE) {
    toprope::issue_reduction<isSetMask>("RepeatReduceSum", site, toprope::abi::VectorOp::ReduceRepeats, ReduceType::SUM,
                                        dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true>
TOPROPE_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                              int32_t count, TOPROPE_SITE) {
    toprope::issue_full_reduction("ReduceSum", site, ReduceType::SUM, toprope::first<isSetMask>(count), dst, src,
                                  scratch, DEFAULT_REPEAT_STRIDE, false);
}

template <class T>
TOPROPE_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                              toprope::Mask mask, int32_t repeats, int32_t srcRepStride, TOPROPE_SITE) {
    toprope::issue_full_reduction("ReduceSum", site, ReduceType::SUM, mask.extent<T, true>(repeats), dst, src, scratch,
                                  srcRepStride, false);
}

#define TOPROPE_EXTREMUM(name, type)                                                                                   \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,      \
                             int32_t count, bool calIndex = false, TOPROPE_SITE) {                                     \
        toprope::issue_full_reduction(#name, site, ReduceType::type, toprope::first(count), dst, src, scratch,         \
                                      DEFAULT_REPEAT_STRIDE, calIndex);                                                \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,      \
                             toprope::Mask mask, int32_t repeats, int32_t srcRepStride, bool calIndex = false,         \
                             TOPROPE_SITE) {                                                                           \
        toprope::issue_full_reduction(#name, site, ReduceType::type, mask.extent<T, true>(repeats), dst, src, scratch, \
                                      srcRepStride, calIndex);                                                         \
    }
TOPROPE_EXTREMUM(ReduceMax, MAX)
TOPROPE_EXTREMUM(ReduceMin, MIN)
#undef TOPROPE_EXTREMUM

template <class T>
TOPROPE_INLINE T GetReduceRepeatSumSpr(TOPROPE_SITE) {
    TOPROPE_REQUIRE(A reduction, T, Floats);
    return toprope::from_bits<T>(toprope::abi::read_register(toprope::abi::Register::ReducedValue, site));
}

// The index comes back as the bits of a T.
template <class T>
TOPROPE_INLINE void GetReduceRepeatMaxMinSpr(T& value, T& index, TOPROPE_SITE) {
    value = GetReduceRepeatSumSpr<T>(site);
    index = toprope::from_bits<T>(toprope::abi::read_register(toprope::abi::Register::ReducedIndex, site));
}

template <class T>
TOPROPE_INLINE T GetAccVal(TOPROPE_SITE) {
    return GetReduceRepeatSumSpr<T>(site);
}

// Assumed: without a type, it gives the bits.
TOPROPE_INLINE int64_t GetAccVal(TOPROPE_SITE) {
    return static_cast<int64_t>(toprope::abi::read_register(toprope::abi::Register::ReducedValue, site));
}

template <class T>
TOPROPE_INLINE void GetReduceMaxMinCount(T& value, T& index, TOPROPE_SITE) {
    GetReduceRepeatMaxMinSpr(value, index, site);
}

}  // namespace AscendC
