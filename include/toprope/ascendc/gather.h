// Vector calls that move elements between lanes.
#pragma once

#include "toprope/ascendc/capabilities.h"
#include "toprope/ascendc/elementwise.h"

namespace toprope {

// `pattern` is a tensor of bits, or absent when `fixed_pattern` names a built-in one.
template <class T>
TOPROPE_INLINE uint64_t issue_gather_mask(Site site, const AscendC::LocalTensor<T>& dst,
                                          const AscendC::LocalTensor<T>& src, const abi::VectorOperand& pattern,
                                          uint8_t fixed_pattern, bool counted, uint32_t count,
                                          const AscendC::GatherMaskParams& params) {
    TOPROPE_REQUIRE(GatherMask, T, Words);
    const abi::Extent extent{abi::Extent::Form::Whole, params.repeatTimes, count, 0};
    issue({"GatherMask", site, abi::VectorOp::GatherMask, TOPROPE_OPTION(IsCounted, counted), fixed_pattern}, extent,
          operand(dst), operand(src, params.src0BlockStride, params.src0RepeatStride), pattern);
    return abi::read_register(abi::Register::GatheredCount, site);
}

}  // namespace toprope

namespace AscendC {

template <class T>
TOPROPE_INLINE void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, toprope::Repeats repeats,
                         const BrcbRepeatParams& strides, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Brcb, Brcb, T, Words);
    toprope::issue(TOPROPE_CALL(Brcb, Brcb, {}), toprope::whole(repeats),
                   toprope::operand(dst, strides.dstBlkStride, strides.dstRepStride), toprope::operand(src));
}

template <class T>
TOPROPE_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           uint32_t base, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Gather, Gather, T, Words);
    toprope::issue(TOPROPE_CALL(Gather, Gather, {}, base), toprope::first(count), toprope::operand(dst),
                   toprope::operand(src), toprope::operand(offsets));
}

template <class T>
TOPROPE_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           uint32_t base, toprope::Mask mask, toprope::Repeats repeats,
                           toprope::Narrow<uint16_t> dstRepStride, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Gather, Gather, T, Words);
    toprope::issue(TOPROPE_CALL(Gather, Gather, {}, base), mask.extent<T, true>(repeats),
                   toprope::operand(dst, 1, dstRepStride), toprope::operand(src), toprope::operand(offsets));
}

template <class T>
TOPROPE_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                            uint32_t base, uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(Scatter, T, Scatter);
    TOPROPE_REQUIRE_OP(Scatter, Scatter, T, BytesAndWords);
    toprope::issue(TOPROPE_CALL(Scatter, Scatter, {}, base), toprope::first(count), toprope::operand(dst),
                   toprope::operand(src), toprope::operand(offsets));
}

template <class T>
TOPROPE_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                            uint32_t base, toprope::Mask mask, toprope::Repeats repeats,
                            toprope::Narrow<uint8_t> srcRepStride, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(Scatter, T, Scatter);
    TOPROPE_REQUIRE_OP(Scatter, Scatter, T, BytesAndWords);
    toprope::issue(TOPROPE_CALL(Scatter, Scatter, {}, base), mask.extent<T, true>(repeats), toprope::operand(dst),
                   toprope::operand(src, 1, srcRepStride), toprope::operand(offsets));
}

template <class T>
TOPROPE_INLINE void VectorPadding(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t padMode, bool padSide,
                                  uint32_t count, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(VectorPadding, T, BlockPadding);
    TOPROPE_REQUIRE(VectorPadding, T, Words);
    toprope::issue_unary(TOPROPE_CALL(VectorPadding, PadBlocks, toprope::padding_blocks(padMode, padSide)),
                         toprope::first(count), dst, src);
}

template <class T, bool isSetMask = true>
TOPROPE_INLINE void VectorPadding(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t padMode, bool padSide,
                                  toprope::Mask mask, toprope::Repeats repeats, const UnaryRepeatParams& strides,
                                  TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(VectorPadding, T, BlockPadding);
    TOPROPE_REQUIRE(VectorPadding, T, Words);
    toprope::issue_unary(TOPROPE_CALL(VectorPadding, PadBlocks, toprope::padding_blocks(padMode, padSide)),
                         mask.extent<T, isSetMask>(repeats), dst, src, strides);
}

template <class T>
TOPROPE_INLINE void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                            toprope::Repeats repeats, const GatherRepeatParams& strides, TOPROPE_SITE) {
    TOPROPE_REQUIRE_OP(Gatherb, GatherBlocks, T, Words);
    toprope::issue(TOPROPE_CALL(Gatherb, GatherBlocks, {}), toprope::whole(repeats),
                   toprope::operand(dst, strides.dstBlkStride, strides.dstRepStride), toprope::operand(src),
                   toprope::operand(offsets));
}

template <class T, class U>
TOPROPE_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                               bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& kept,
                               TOPROPE_SITE) {
    static_assert(std::is_unsigned_v<PrimT<U>>,
                  "GatherMask's pattern is uint16_t for 16-bit data and uint32_t for 32-bit data");
    kept = toprope::issue_gather_mask(site, dst, src, toprope::bit_operand(pattern, params.src1RepeatStride), 0,
                                      reduceMode, mask, params);
}

template <class T>
TOPROPE_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool reduceMode,
                               uint32_t mask, const GatherMaskParams& params, uint64_t& kept, TOPROPE_SITE) {
    kept = toprope::issue_gather_mask(site, dst, src, {}, pattern, reduceMode, mask, params);
}

}  // namespace AscendC
