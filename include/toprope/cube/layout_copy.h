// The forms of DataCopy that change a matrix's layout or a bias's type.
#pragma once

#include "toprope/abi/cube.h"
#include "toprope/ascendc/copy.h"
#include "toprope/language/chip.h"

namespace AscendC {

struct Nd2NzParams {
    using Field = toprope::Narrow<uint16_t>;
    // Assumed: Ascend950 gives these the widths that it documents for Dn2NzParams.
    using Length = std::conditional_t<toprope::kChip.has_tile_loads, uint32_t, uint16_t>;
    using Stride = std::conditional_t<toprope::kChip.has_tile_loads, uint64_t, uint16_t>;
    constexpr Nd2NzParams() = default;
    constexpr Nd2NzParams(Field matrices, Field rows, toprope::Narrow<Length> columns,
                          toprope::Narrow<Stride> sourceMatrixStride, toprope::Narrow<Stride> sourceRowStride,
                          Field blockStride, Field rowStride, toprope::Narrow<Length> matrixStride)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(sourceMatrixStride),
          srcDValue(sourceRowStride),
          dstNzC0Stride(blockStride),
          dstNzNStride(rowStride),
          dstNzMatrixStride(matrixStride) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    Length dValue = 0;
    Stride srcNdMatrixStride = 0;
    Stride srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    Length dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    using Field = toprope::Narrow<uint16_t>;
    constexpr Nz2NdParamsFull() = default;
    constexpr Nz2NdParamsFull(Field matrices, Field rows, Field columns, Field sourceMatrixStride, Field columnStride,
                              Field rowStride, Field matrixStride)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(sourceMatrixStride),
          srcNStride(columnStride),
          dstDStride(rowStride),
          dstNdMatrixStride(matrixStride) {}

    uint16_t ndNum = 1;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 1;
    uint16_t srcNStride = 0;
    uint16_t dstDStride = 0;
    uint16_t dstNdMatrixStride = 1;
};

}  // namespace AscendC

namespace toprope {

template <class T>
TOPROPE_INLINE abi::NdToNz nd_to_nz(const char* name, const abi::Ref& dst, const abi::Ref& src,
                                    const AscendC::Nd2NzParams& params, Site site) {
    static_assert(sizeof(T) <= sizeof(uint32_t), "a copy from ND to NZ takes elements of at most 32 bits");
    return {name,
            site,
            dst,
            src,
            sizeof(T),
            params.nValue,
            params.dValue,
            params.srcDValue,
            params.dstNzC0Stride,
            params.dstNzNStride,
            params.ndNum,
            params.srcNdMatrixStride,
            params.dstNzMatrixStride};
}

}  // namespace toprope

namespace AscendC {

template <class T, bool enableSmallC0 = false>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
                             TOPROPE_SITE) {
    static_assert(!enableSmallC0 || toprope::kChip.has_tile_loads, "enableSmallC0 does not exist on this chip");
    toprope::abi::NdToNz copy = toprope::nd_to_nz<T>("DataCopy", dst.ref(), src.ref(), params, site);
    copy.packs_rows = enableSmallC0;
    toprope::abi::execute(copy);
}

template <class T>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params,
                             TOPROPE_SITE) {
    toprope::abi::execute(toprope::nd_to_nz<T>("DataCopy", dst.ref(), src.ref(), params, site));
}

template <class T>
TOPROPE_INLINE void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& rows,
                                const Nd2NzParams& params, TOPROPE_SITE) {
    using toprope::abi::CopyInstruction;
    toprope::abi::execute(toprope::abi::StagedNdToNz{{"DataCopyPad",
                                                      site,
                                                      toprope::abi::Route::LocalToGlobal,
                                                      CopyInstruction::Form::Padded,
                                                      sizeof(T),
                                                      {},
                                                      src.ref(),
                                                      rows.blockCount,
                                                      rows.blockLen,
                                                      rows.srcStride,
                                                      rows.dstStride},
                                                     toprope::nd_to_nz<T>("DataCopyPad", dst.ref(), {}, params, site)});
}

template <class T>
TOPROPE_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params,
                             TOPROPE_SITE) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "a copy from NZ to ND takes elements of 16 or 32 bits");
    toprope::abi::execute(toprope::abi::NzToNd{"DataCopy", site, dst.ref(), src.ref(), sizeof(T), params.nValue,
                                               params.dValue, params.srcNStride, params.dstDStride, params.ndNum,
                                               params.srcNdMatrixStride, params.dstNdMatrixStride});
}

template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                             TOPROPE_SITE) {
    static_assert(std::is_same_v<T, float> &&
                      (std::is_same_v<U, half> || (toprope::kChip.has_tile_loads && std::is_same_v<U, bfloat16_t>)),
                  "DataCopy converts only a 16-bit bias to float: for any other change of type, use Cast");
    using toprope::abi::CopyInstruction;
    toprope::abi::execute(toprope::abi::BiasCopy{
        {"DataCopy", site, toprope::abi::Route::LocalToLocal, CopyInstruction::Form::Blocks, sizeof(U), dst.ref(),
         src.ref(), params.blockCount, params.blockLen, params.srcStride, params.dstStride},
        toprope::type_of<T>(),
        toprope::type_of<U>(),
        toprope::kChip.has_tile_loads ? 32 : 64});
}

}  // namespace AscendC
