// Dequantisation, interpolation, slice copies and fills of global memory.
#pragma once

#include "toprope/abi/utilities.h"
#include "toprope/ascendc/elementwise.h"

namespace AscendC {

inline constexpr uint8_t VDEQ_TENSOR_SIZE = toprope::abi::kDequantLanes;

struct VdeqInfo {
    VdeqInfo() = default;
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signModes) {
        for (uint8_t i = 0; i < VDEQ_TENSOR_SIZE; ++i) {
            vdeqScale[i] = scales[i];
            vdeqOffset[i] = offsets[i];
            vdeqSignMode[i] = signModes[i];
        }
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

struct SliceInfo {
    constexpr SliceInfo() = default;
    constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(extent) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = ONE_BLK_SIZE - 1;
    uint32_t stride = 0;
    uint32_t burstLen = 1;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace toprope {

template <bool kHasTable, bool kUpperHalf, class T, class U>
TOPROPE_INLINE void issue_dequantize(const char* name, Site site, const abi::Extent& extent,
                                     const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
                                     const AscendC::UnaryRepeatParams& strides = {}) {
    if constexpr (kDequantizes<T, U>) {
        issue_unary({name, site, abi::VectorOp::Cast}, extent, dst, src, strides);
    } else {
        static_assert(converts<T, U>(abi::Type::I16, abi::type_set(abi::Type::I8, abi::Type::U8)),
                      "CastDequant goes from int16_t to int8_t or uint8_t, and from int32_t to half");
        issue_unary({name, site, abi::VectorOp::Dequantize, dequantizing(kUpperHalf, kHasTable)}, extent, dst, src,
                    strides);
    }
}

// Older code leaves shapeValue out, and gives the tensor a ShapeInfo.
inline void describe_slices(abi::Slice* slices, const AscendC::SliceInfo* given, const AscendC::ShapeInfo& shape,
                            uint32_t dimensions) {
    for (uint32_t i = 0; i < dimensions && i < abi::kMostSliceDimensions; ++i) {
        const AscendC::SliceInfo& slice = given[i];
        slices[i] = {slice.startIndex, slice.endIndex, slice.stride, slice.burstLen,
                     slice.shapeValue == 0 && i < shape.shapeDim ? shape.shape[i] : slice.shapeValue};
    }
}

}  // namespace toprope

namespace AscendC {

TOPROPE_INLINE void SetDeqScale(float scale, int16_t offset, bool signMode, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DequantScale,
                                 toprope::abi::dequant_parameters(scale, offset, signMode), site);
}

template <class T>
TOPROPE_INLINE void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& info, TOPROPE_SITE) {
    toprope::abi::set_dequant_table(vdeq.ref(), info.vdeqScale, info.vdeqOffset, info.vdeqSignMode, site);
}

// Documented by its sample output: halfBlock puts the results in the last 16 bytes of each block.
#define TOPROPE_DEQUANTIZE(name)                                                                                   \
    template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                                       \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, TOPROPE_SITE) { \
        toprope::issue_dequantize<isVecDeq, halfBlock>(#name, site, toprope::first(count), dst, src);              \
    }                                                                                                              \
    template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>                \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, toprope::Mask mask,             \
                             toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {           \
        toprope::issue_dequantize<isVecDeq, halfBlock>(#name, site, mask.extent<U, isSetMask>(repeats), dst, src,  \
                                                       strides);                                                   \
    }
TOPROPE_DEQUANTIZE(CastDequant)
TOPROPE_DEQUANTIZE(CastDeq)
#undef TOPROPE_DEQUANTIZE

template <bool isSetMask>
TOPROPE_INLINE void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                               const LocalTensor<int32_t>& src1, toprope::Mask mask, toprope::Repeats repeats,
                               const BinaryRepeatParams& strides, TOPROPE_SITE) {
    AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeats, strides, site);
}

template <class T>
TOPROPE_INLINE void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                          const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1,
                                          toprope::Mask mask, toprope::Repeats hRepeat, bool repeatMode,
                                          toprope::Narrow<uint16_t> dstBlkStride, toprope::Narrow<uint16_t> vROffset,
                                          toprope::Repeats vRepeat, const LocalTensor<uint8_t>& sharedTmpBuffer,
                                          TOPROPE_SITE) {
    static_assert(std::is_same_v<PrimT<T>, half>, "BilinearInterpolation takes only half");
    using toprope::any;
    toprope::abi::interpolate({{"BilinearInterpolation", site, any(sharedTmpBuffer)},
                               any(dst),
                               any(src0),
                               any(src0Offset),
                               any(src1),
                               mask.extent<T, true>(1),
                               hRepeat,
                               vRepeat,
                               repeatMode,
                               dstBlkStride,
                               vROffset});
}

#define TOPROPE_SLICE_COPY(Dst, Src, route)                                                                        \
    template <class T>                                                                                             \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo* dstSlices, const SliceInfo* srcSlices,    \
                  uint32_t dimValue = 1, TOPROPE_SITE) {                                                           \
        toprope::abi::SliceCopy copy{site, toprope::abi::Route::route, sizeof(T), dimValue, dst.ref(), src.ref()}; \
        toprope::describe_slices(copy.dst_slices, dstSlices, dst.GetShapeInfo(), dimValue);                        \
        toprope::describe_slices(copy.src_slices, srcSlices, src.GetShapeInfo(), dimValue);                        \
        toprope::abi::copy_slices(copy);                                                                           \
    }
TOPROPE_SLICE_COPY(LocalTensor, GlobalTensor, GlobalToLocal)
TOPROPE_SLICE_COPY(GlobalTensor, LocalTensor, LocalToGlobal)
#undef TOPROPE_SLICE_COPY

template <class T>
TOPROPE_INLINE void InitOutput(const GlobalTensor<T>& dst, uint32_t count, toprope::Exactly<T> value = {},
                               TOPROPE_SITE) {
    toprope::abi::fill_global("InitOutput", dst.ref(), count, toprope::to_bits(value), sizeof value, site);
}

}  // namespace AscendC
