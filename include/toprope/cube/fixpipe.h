// The calls that carry a result out of L0C: Fixpipe, and DataCopy with its registers.
#pragma once

#include "toprope/abi/cube.h"
#include "toprope/ascendc/tensor.h"

// Part of the language, so outside the namespace.
enum QuantMode_t : uint8_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    using Field = toprope::Narrow<uint16_t>;
    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(Field columns, Field rows, Field sourceStride, toprope::Narrow<uint32_t> stride,
                                bool relu)
        : nSize(columns), mSize(rows), srcStride(sourceStride), dstStride(stride), reluEn(relu) {}
    constexpr FixpipeParamsV220(Field columns, Field rows, Field sourceStride, toprope::Narrow<uint32_t> stride,
                                bool relu, QuantMode_t mode, toprope::Narrow<uint64_t> scale, Field matrices,
                                Field sourceMatrixStride, Field matrixStride, toprope::Narrow<uint8_t> flag)
        : nSize(columns),
          mSize(rows),
          srcStride(sourceStride),
          dstStride(stride),
          quantPre(mode),
          deqScalar(scale),
          ndNum(matrices),
          srcNdStride(sourceMatrixStride),
          dstNdStride(matrixStride),
          reluEn(relu),
          unitFlag(flag) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    // The reference gives one name, and programs use the other.
    union {
        bool isChannelSplit = false;
        bool channelSplit;
    };
};
using FixpipeParamsM300 = FixpipeParamsV220;

struct DataCopyCO12DstParams {
    using Field = toprope::Narrow<uint16_t>;
    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(Field columns, Field rows, toprope::Narrow<uint32_t> stride, Field sourceStride,
                                    QuantMode_t mode, toprope::Narrow<uint8_t> relu, bool splits, bool inRows)
        : nSize(columns),
          mSize(rows),
          dstStride(stride),
          srcStride(sourceStride),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(inRows) {}

    uint8_t sid = 0;
    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0;
    uint8_t clipReluPre = 0;
    uint8_t eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
};

}  // namespace AscendC

namespace toprope {

struct QuantModeRow {
    abi::Conversion conversion;
    abi::Type from;
    abi::Type to;
};

inline constexpr QuantModeRow kQuantModes[] = {
    {abi::Conversion::None, abi::Type::None, abi::Type::None},
    {abi::Conversion::Cast, abi::Type::F32, abi::Type::F16},
    {abi::Conversion::Cast, abi::Type::F32, abi::Type::BF16},
    {abi::Conversion::Scaled, abi::Type::I32, abi::Type::F16},
    {abi::Conversion::ScaledByColumn, abi::Type::I32, abi::Type::F16},
    {abi::Conversion::Scaled, abi::Type::F32, abi::Type::I8},
    {abi::Conversion::ScaledByColumn, abi::Type::F32, abi::Type::I8},
    {abi::Conversion::Scaled, abi::Type::I32, abi::Type::I8},
    {abi::Conversion::ScaledByColumn, abi::Type::I32, abi::Type::I8},
};

// What the two parameter structures share.
template <class T, class U, class Params>
TOPROPE_INLINE abi::ResultStore result_store(const char* name, const abi::Ref& dst, const abi::Ref& src,
                                             const Params& params, bool in_rows, Site site) {
    using Layout = abi::ResultStore::Layout;
    if (params.quantPre > VREQ8) abi::unimplemented("this value of quantPre", site);
    const QuantModeRow& mode = kQuantModes[params.quantPre];
    abi::ResultStore store{name,
                           site,
                           dst,
                           src,
                           type_of<T>(),
                           type_of<U>(),
                           params.mSize,
                           params.nSize,
                           params.srcStride,
                           params.dstStride};
    store.layout = in_rows ? Layout::Rows : params.channelSplit ? Layout::SplitFractals : Layout::Fractals;
    store.conversion = mode.conversion;
    store.mode_from = mode.from;
    store.mode_to = mode.to;
    store.unit_flag = static_cast<abi::UnitFlag>(params.unitFlag);
    return store;
}

template <class T, class U, const AscendC::FixpipeConfig& kConfig>
TOPROPE_INLINE void fixpipe(const abi::Ref& dst, const abi::Ref& src, const abi::Ref& scales,
                            const AscendC::FixpipeParamsV220& params, Site site) {
    static_assert(kConfig.format != AscendC::CO2Layout::COLUMN_MAJOR,
                  "this chip's Fixpipe does not take CFG_COLUMN_MAJOR: multiply the transposes instead");
    abi::ResultStore store =
        result_store<T, U>("Fixpipe", dst, src, params, kConfig.format == AscendC::CO2Layout::ROW_MAJOR, site);
    store.scale = params.deqScalar;
    store.scales = scales;
    store.relu = params.reluEn;
    store.matrices = params.ndNum;
    store.src_matrix_stride = params.srcNdStride;
    store.dst_matrix_stride = params.dstNdStride;
    abi::execute(store);
}

template <class T, class U>
TOPROPE_INLINE void copy_result(const char* name, const abi::Ref& dst, const abi::Ref& src,
                                const AscendC::DataCopyCO12DstParams& params, Site site) {
    if (params.clipReluPre != 0 || params.eltWiseOp != 0 || params.reluPre > 1)
        abi::unimplemented("a copy from L0C with clipReluPre, eltWiseOp or a reluPre above 1", site);
    abi::ResultStore store = result_store<T, U>(name, dst, src, params, params.nz2ndEn, site);
    const uint64_t matrices = abi::read_register(abi::CubeRegister::Matrices, site);
    store.scale = abi::read_register(abi::CubeRegister::Scale, site);
    store.relu = params.reluPre != 0;
    store.matrices = static_cast<uint16_t>(matrices);
    store.src_matrix_stride = static_cast<uint16_t>(matrices >> 16U);
    store.dst_matrix_stride = static_cast<uint16_t>(matrices >> 32U);
    abi::execute(store);
}

}  // namespace toprope

namespace AscendC {

#define TOPROPE_RESULT_STORES(Dst)                                                                                  \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                        \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params,      \
                                TOPROPE_SITE) {                                                                     \
        toprope::fixpipe<T, U, config>(dst.ref(), src.ref(), {}, params, site);                                     \
    }                                                                                                               \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t>                    \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,         \
                                const FixpipeParamsV220& params, TOPROPE_SITE) {                                    \
        static_assert(std::is_same_v<S, uint64_t>, "Fixpipe takes its quantisation words as uint64_t");             \
        toprope::fixpipe<T, U, config>(dst.ref(), src.ref(), scales.ref(), params, site);                           \
    }                                                                                                               \
    template <class T, class U>                                                                                     \
    TOPROPE_INLINE void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params, \
                                 TOPROPE_SITE) {                                                                    \
        toprope::copy_result<T, U>("DataCopy", dst.ref(), src.ref(), params, site);                                 \
    }
TOPROPE_RESULT_STORES(GlobalTensor)
TOPROPE_RESULT_STORES(LocalTensor)
#undef TOPROPE_RESULT_STORES

TOPROPE_INLINE void SetFixpipeNz2ndFlag(toprope::Narrow<uint16_t> ndNum, toprope::Narrow<uint16_t> srcNdStride,
                                        toprope::Narrow<uint16_t> dstNdStride, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::Matrices,
                                 uint64_t{ndNum} | uint64_t{srcNdStride} << 16U | uint64_t{dstNdStride} << 32U, site);
}

TOPROPE_INLINE void SetFixpipePreQuantFlag(uint64_t config, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::Scale, config, site);
}

// Documented: a tensor in L0C stands for none, so that the unit flags alone can be cleared.
template <class T, bool setRelu = false>
TOPROPE_INLINE void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false, TOPROPE_SITE) {
    static_assert(!setRelu, "SetFixPipeConfig takes no ReLU tensor on this chip");
    if (toprope::space_of(static_cast<TPosition>(preData.GetPosition())) == toprope::abi::Space::Fixpipe) {
        toprope::abi::write_register(toprope::abi::CubeRegister::ScaleTable,
                                     toprope::abi::local_address(preData.ref().data), site);
    }
    if (isUnitFlag) toprope::abi::clear_unit_flags(site);
}

template <class T>
TOPROPE_INLINE void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& quantPre, bool isUnitFlag = false,
                                     TOPROPE_SITE) {
    SetFixPipeConfig(quantPre, isUnitFlag, site);
}

}  // namespace AscendC
