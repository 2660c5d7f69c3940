// The calls that carry a result out of L0C: Fixpipe, and DataCopy with its registers.
#pragma once

#include "toprope/abi/cube.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/language/chip.h"

// Part of the language, so outside the namespace.
enum QuantMode_t : uint8_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
    // Ascend950's
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
    // Named by published libraries, and not implemented.
    SHIFTS322S16,
    VSHIFTS322S16
};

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

struct Nz2NdParams {
    constexpr Nz2NdParams() = default;
    constexpr Nz2NdParams(toprope::Narrow<uint16_t> matrices, toprope::Narrow<uint16_t> sourceStride,
                          toprope::Narrow<uint32_t> stride)
        : ndNum(matrices), srcNdStride(sourceStride), dstNdStride(stride) {}

    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
    using Field = toprope::Narrow<uint16_t>;
    constexpr Nz2DnParams() = default;
    constexpr Nz2DnParams(Field matrices, Field sourceStride, toprope::Narrow<uint32_t> stride, Field rowStride)
        : dnNum(matrices), srcNzMatrixStride(sourceStride), dstDnMatrixStride(stride), srcNzC0Stride(rowStride) {}

    uint16_t dnNum = 1;
    uint16_t srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format>
struct TransformParams {
    using PARAMS = std::conditional_t<format == CO2Layout::NZ, uint8_t,
                                      std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    using Field = toprope::Narrow<uint16_t>;
    constexpr FixpipeParamsArch3510() = default;
    constexpr FixpipeParamsArch3510(Field columns, Field rows, Field sourceStride, toprope::Narrow<uint32_t> stride)
        : nSize(columns), mSize(rows), srcStride(sourceStride), dstStride(stride) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    typename TransformParams<format>::PARAMS params{};
    // The reference gives one name, and programs use the other.
    union {
        uint8_t dualDstCtl = 0;
        uint8_t dualDstCtrl;
    };
    bool subBlockId = false;
    bool isChannelSplit = false;
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;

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

// Checked by the machine against the operands' types. I8 stands for both signs.
TOPROPE_INLINE void set_quant_mode(abi::ResultStore& store, uint64_t mode) {
    using abi::Conversion;
    using abi::Type;
    // From DEQF16 on, modes come in pairs: one scale, then one for each column.
    constexpr Type kPairs[][2] = {{Type::I32, Type::F16},    {Type::F32, Type::I8},   {Type::I32, Type::I8},
                                  {Type::F32, Type::F8E4M3}, {Type::F32, Type::HiF8}, {Type::I32, Type::BF16},
                                  {Type::F32, Type::F16},    {Type::F32, Type::BF16}, {Type::F32, Type::F32}};
    if (mode > VREQ8 && mode < SHIFTS322S16 && !kChip.converts_results_freely)
        abi::refuse("this value of quantPre does not exist on this chip, whose last is VREQ8", store.site);
    if (mode > VQF322F32_PRE) abi::unimplemented("this value of quantPre", store.site);
    if (mode == NoQuant) return;
    if (mode < DEQF16) {
        store.conversion = Conversion::Cast;
        store.mode_from = Type::F32;
        store.mode_to = mode == F322F16 ? Type::F16 : Type::BF16;
        return;
    }
    store.conversion = (mode - DEQF16) % 2 == 0 ? Conversion::Scaled : Conversion::ScaledByColumn;
    store.mode_from = kPairs[(mode - DEQF16) / 2][0];
    store.mode_to = kPairs[(mode - DEQF16) / 2][1];
}

// Documented: the stride between matrices in L0C counts rows on Ascend950, and fractals elsewhere.
inline constexpr uint32_t kMatrixStrideRows = kChip.has_tile_loads ? 1 : abi::kFractalLines;
using MatrixStride = std::conditional_t<kChip.has_tile_loads, uint32_t, uint16_t>;  // in the destination

// `dual` is a dualDstCtl.
constexpr abi::ResultStore::Receiver receiver_of(uint8_t dual, bool is_second) {
    return static_cast<abi::ResultStore::Receiver>(dual != 0 ? dual % 4 + 1 : is_second ? 1 : 0);
}

constexpr abi::ResultStore::Layout result_layout(AscendC::CO2Layout format, bool splits) {
    using Layout = abi::ResultStore::Layout;
    if (format == AscendC::CO2Layout::NZ) return splits ? Layout::SplitFractals : Layout::Fractals;
    return format == AscendC::CO2Layout::ROW_MAJOR ? Layout::Rows : Layout::Columns;
}

// What the parameter structures share.
template <class T, class U, class Params>
TOPROPE_INLINE abi::ResultStore result_store(const char* name, const abi::Ref& dst, const abi::Ref& src,
                                             const Params& params, abi::ResultStore::Layout layout, Site site) {
    abi::ResultStore store{name,
                           site,
                           dst,
                           src,
                           type_of<T>(),
                           type_of<U>(),
                           params.mSize,
                           params.nSize,
                           params.srcStride,
                           params.dstStride,
                           layout};
    set_quant_mode(store, params.quantPre);
    store.unit_flag = static_cast<abi::UnitFlag>(params.unitFlag);
    return store;
}

template <AscendC::CO2Layout kFormat>
TOPROPE_INLINE void add_details(abi::ResultStore& store, const AscendC::FixpipeParamsV220& params) {
    static_assert(
        kFormat != AscendC::CO2Layout::COLUMN_MAJOR,
        "Fixpipe takes CFG_COLUMN_MAJOR only with Ascend950's FixpipeParamsArch3510: multiply the transposes instead");
    store.matrices = params.ndNum;
    store.src_matrix_stride = params.srcNdStride * kMatrixStrideRows;
    store.dst_matrix_stride = params.dstNdStride;
}

template <AscendC::CO2Layout kFormat>
TOPROPE_INLINE void add_details(abi::ResultStore& store, const AscendC::FixpipeParamsArch3510<kFormat>& given) {
    store.stride_unit_bytes = abi::bits_of(store.dst_type) / 8;
    store.receiver = receiver_of(given.dualDstCtl, given.subBlockId);
    if constexpr (kFormat == AscendC::CO2Layout::ROW_MAJOR) {
        store.matrices = given.params.ndNum;
        store.src_matrix_stride = given.params.srcNdStride;
        store.dst_matrix_stride = given.params.dstNdStride;
    } else if constexpr (kFormat == AscendC::CO2Layout::COLUMN_MAJOR) {
        store.matrices = given.params.dnNum;
        store.src_matrix_stride = given.params.srcNzMatrixStride;
        store.dst_matrix_stride = given.params.dstDnMatrixStride;
        store.src_row_stride = given.params.srcNzC0Stride;
    }
}

template <class T, class U, const AscendC::FixpipeConfig& kConfig, class Params>
TOPROPE_INLINE void fixpipe(const abi::Ref& dst, const abi::Ref& src, const abi::Ref& scales, const Params& params,
                            Site site) {
    abi::ResultStore store =
        result_store<T, U>("Fixpipe", dst, src, params, result_layout(kConfig.format, params.isChannelSplit), site);
    store.scale = params.deqScalar;
    store.scales = scales;
    store.relu = params.reluEn;
    store.may_reach_ub = kConfig.isToUB || !kChip.has_direct_paths;
    add_details<kConfig.format>(store, params);
    abi::execute(store);
}

// Assumed: on every chip the tables' addresses count 128 bytes, as they do in programs for Ascend950.
TOPROPE_INLINE void set_store_tables(uint64_t relu_table, uint64_t scale_table, bool clears_flags, Site site) {
    using namespace abi;
    write_register(CubeRegister::ReluTable, relu_table, site);
    write_register(CubeRegister::ScaleTable, local_address(local_pointer(Space::Fixpipe, scale_table * 128, site)),
                   site);
    write_register(CubeRegister::ClearedUnitFlags, clears_flags ? 1 : 0, site);
    if (clears_flags) clear_unit_flags(site);
}

// For the stores that are configured by calls of their own.
TOPROPE_INLINE void read_store_registers(abi::ResultStore& store) {
    using Layout = abi::ResultStore::Layout;
    store.scale = abi::read_register(abi::CubeRegister::Scale, store.site);
    if (store.layout != Layout::Rows && store.layout != Layout::Columns) return;
    const uint64_t matrices = abi::read_register(abi::CubeRegister::Matrices, store.site);
    store.matrices = static_cast<uint16_t>(matrices);
    store.src_matrix_stride = static_cast<uint16_t>(matrices >> 16U) * kMatrixStrideRows;
    store.dst_matrix_stride = matrices >> 32U;
}

template <class T, class U>
TOPROPE_INLINE void copy_result(const char* name, const abi::Ref& dst, const abi::Ref& src,
                                const AscendC::DataCopyCO12DstParams& params, Site site) {
    using AscendC::CO2Layout;
    const bool has_later_stage = params.clipReluPre != 0 || params.eltWiseOp != 0;
    if (has_later_stage && !(kChip.has_fixpipe && kChip.has_combined_cores))
        abi::refuse("clipReluPre and eltWiseOp exist only on Ascend310B", site);
    if (has_later_stage || params.reluPre > 1)
        abi::unimplemented("a copy from L0C with clipReluPre, eltWiseOp or a reluPre above 1", site);
    const auto layout = result_layout(params.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, params.channelSplit);
    abi::ResultStore store = result_store<T, U>(name, dst, src, params, layout, site);
    store.relu = params.reluPre != 0;
    read_store_registers(store);
    abi::execute(store);
}

}  // namespace toprope

namespace AscendC {

#define TOPROPE_FIXPIPE(Dst, Params)                                                                                \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                        \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const Params& params, TOPROPE_SITE) { \
        toprope::fixpipe<T, U, config>(dst.ref(), src.ref(), {}, params, site);                                     \
    }                                                                                                               \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t>                    \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,         \
                                const Params& params, TOPROPE_SITE) {                                               \
        static_assert(std::is_same_v<S, uint64_t>, "Fixpipe takes its quantisation words as uint64_t");             \
        toprope::fixpipe<T, U, config>(dst.ref(), src.ref(), scales.ref(), params, site);                           \
    }
TOPROPE_FIXPIPE(GlobalTensor, FixpipeParamsV220)
TOPROPE_FIXPIPE(LocalTensor, FixpipeParamsV220)
#if TOPROPE_DECLARES(TileLoads)
TOPROPE_FIXPIPE(GlobalTensor, FixpipeParamsArch3510<config.format>)
TOPROPE_FIXPIPE(LocalTensor, FixpipeParamsArch3510<config.format>)
#endif
#undef TOPROPE_FIXPIPE

template <class T, class U>
TOPROPE_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,
                             TOPROPE_SITE) {
    toprope::copy_result<T, U>("DataCopy", dst.ref(), src.ref(), params, site);
}

template <class T, class U>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,
                             TOPROPE_SITE) {
    toprope::copy_result<T, U>("DataCopy", dst.ref(), src.ref(), params, site);
}

TOPROPE_INLINE void SetFixpipeNz2ndFlag(toprope::Narrow<uint16_t> ndNum, toprope::Narrow<uint16_t> srcNdStride,
                                        toprope::Narrow<toprope::MatrixStride> dstNdStride, TOPROPE_SITE) {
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
