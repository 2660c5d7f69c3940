// What a Matmul object's template arguments are made from: types, configurations, constant tilings and policies.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "toprope/abi/matmul.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/matmul/blocks.h"

namespace AscendC {
enum class CubeFormat : uint8_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
}  // namespace AscendC

// Programs name these both with and without AscendC::.
enum class LayoutMode : uint8_t { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode : uint8_t { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode : uint8_t { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder : uint8_t { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType : uint8_t { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode : uint8_t { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 15,
};

// Programs fill these by position, so their order is the reference's.
struct MatmulConfig {  // NOLINT(clang-analyzer-optin.performance.Padding)
    bool doNorm = false;
    bool doBasicBlock = false;
    bool doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false;
    bool isNBatch = false;
    bool enVecND2NZ = false;
    bool doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0;
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0;
    uint32_t baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true;
    bool isPerTensor = false;
    bool hasAntiQuantOffset = false;
    bool doIBShareNorm = false;
    bool doSpecialMDL = false;
    bool enableInit = true;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool enableEnd = true;
    bool enableGetTensorC = true;
    bool enableSetOrgShape = true;
    bool enableSetBias = true;
    bool enableSetTail = true;
    bool enableQuantVector = true;
    bool enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true;
    bool enableUBReuse = true;
    bool enableL1CacheUB = false;
    bool intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false;
    bool isBiasBatch = true;
    bool enableStaticPadZeros = false;
    bool isPartialOutput = false;
    bool enableMixDualMaster = false;
    bool isA2B2Shared = false;
    bool isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false;
    bool isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 * 1024;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false;
    bool enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
};

struct MatmulQuantParams {
    bool isPerTensor = false;
    bool hasAntiQuantOffset = false;
};

struct MatmulBatchParams {
    bool isNBatch = false;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
};

struct MatmulFuncParams {
    bool intrinsicsLimit = false;
    bool enVecND2NZ = false;
    bool enableDoubleCache = false;
    bool enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true;
    bool enableUBReuse = true;
    bool isPartialOutput = false;
    bool isA2B2Shared = false;
    bool isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false;
    bool enableL1BankConflictOptimise = false;
};

// A field that the configuration leaves open is -1.
struct MatmulApiStaticTiling : AscendC::tiling::TCubeTiling {
    MatmulConfig cfg{};
};

namespace toprope::matmul {

constexpr void apply(MatmulConfig& config, const MatmulShapeParams& shape) {
    config.singleCoreM = shape.singleCoreM;
    config.singleCoreN = shape.singleCoreN;
    config.singleCoreK = shape.singleCoreK;
    config.basicM = shape.basicM;
    config.basicN = shape.basicN;
    config.basicK = shape.basicK;
}

constexpr void apply(MatmulConfig& config, const MatmulQuantParams& quant) {
    config.isPerTensor = quant.isPerTensor;
    config.hasAntiQuantOffset = quant.hasAntiQuantOffset;
}

constexpr void apply(MatmulConfig& config, const MatmulBatchParams& batch) {
    config.isNBatch = batch.isNBatch;
    config.batchMode = batch.batchMode;
    config.isBiasBatch = batch.isBiasBatch;
    config.bmmOutMode = batch.bmmOutMode;
}

constexpr void apply(MatmulConfig& config, const MatmulFuncParams& functions) {
    config.intrinsicsCheck = functions.intrinsicsLimit;
    config.enVecND2NZ = functions.enVecND2NZ;
    config.enableDoubleCache = functions.enableDoubleCache;
    config.enableL1CacheUB = functions.enableL1CacheUB;
    config.doMTE2Preload = functions.doMTE2Preload;
    config.iterateOrder = functions.iterateOrder;
    config.scheduleType = functions.scheduleType;
    config.enableReuse = functions.enableReuse;
    config.enableUBReuse = functions.enableUBReuse;
    config.isPartialOutput = functions.isPartialOutput;
    config.isA2B2Shared = functions.isA2B2Shared;
    config.isEnableChannelSplit = functions.isEnableChannelSplit;
    config.enableKdimReorderLoad = functions.enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = functions.enableL1BankConflictOptimise;
}

}  // namespace toprope::matmul

template <MatmulConfigMode mode, class... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
    MatmulConfig config;
    config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
    config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
    config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
    config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
    config.enUnitFlag = config.doNorm || config.doIBShareNorm;
    (toprope::matmul::apply(config, params), ...);
    return config;
}

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false,
                                       BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
        MatmulBatchParams{batchLoop, bmmMode, true, bmmOutMode},
        MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, false, 0, iterateOrder, scheduleType, isMsgReuse});
    config.enUnitFlag = enUnitFlag;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(
        MatmulBatchParams{batchLoop}, MatmulQuantParams{isPerTensor, hasAntiQuantOffset},
        MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, enableL1CacheUB, doMTE2Preload, IterateOrder::UNDEF,
                         ScheduleType::INNER_PRODUCT, isMsgReuse, enableUBReuse});
    config.enUnitFlag = enUnitFlag;
    config.enableMixDualMaster = enableMixDualMaster;
    config.enableKdimReorderLoad = enableKdimReorderLoad;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
    return GetMMConfig<MatmulConfigMode::CONFIG_SPECIALMDL>(
        MatmulBatchParams{batchLoop}, MatmulQuantParams{isPerTensor, hasAntiQuantOffset},
        MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, false, doMTE2Preload});
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>(
        MatmulBatchParams{batchLoop, bmmMode}, MatmulFuncParams{intrinsicsLimit, isVecND2NZ, isDoubleCache});
    config.enUnitFlag = enUnitFlag;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    MatmulConfig config{false, true, false, basicM, basicN, basicK, intrinsicsLimit, batchLoop};
    config.batchMode = bmmMode;
    config.enUnitFlag = false;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

namespace AscendC {

using ::BatchMode, ::BatchOutMode, ::IterateMode, ::IterateOrder, ::LayoutMode, ::ScheduleType;
using ::CFG_IBSHARE_NORM, ::CFG_MDL, ::CFG_NORM, ::MM_CFG_BB;
using ::GetBasicConfig, ::GetIBShareNormConfig, ::GetMDLConfig, ::GetMMConfig, ::GetNormalConfig, ::GetSpecialMDLConfig;
using ::MatmulApiStaticTiling, ::MatmulConfig, ::MatmulConfigMode, ::TCubeTiling;
using ::MatmulBatchParams, ::MatmulFuncParams, ::MatmulQuantParams, ::MatmulShapeParams;

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE,
          bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = ISTRANS;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool ibShare = IBSHARE;
    static constexpr TPosition srcPos = SRCPOS;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_ISTRANS = ISTRANS,
          TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LayoutMode::NONE, false, SRCPOS> {
    static constexpr TPosition scalePosition = SCALE_POSITION;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_ISTRANS;
    static constexpr TPosition srcScalePos = SCALE_SRCPOS;
};

// The type that L0C holds.
template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

using DataCopyOutParams = toprope::abi::MatmulStoreParams;

struct MatrixOffset {
    int32_t offset;
    int32_t row, col;
    int32_t height, width;
};

template <
    void (*DataCopyOut)(const __gm__ void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
    void (*CopyA1)(const LocalTensor<int8_t>&, const __gm__ void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
    void (*CopyB1)(const LocalTensor<int8_t>&, const __gm__ void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = DataCopyOut;
    static constexpr auto CopyA1Ptr = CopyA1;
    static constexpr auto CopyB1Ptr = CopyB1;
};

namespace Impl {

inline constexpr int32_t QUEUE_DEPTH = 1;
inline constexpr int32_t L1_SIZE = 512 * 1024;

namespace Detail {

#define TOPROPE_POLICY(name, blocks, halves, is_scaled)                             \
    template <const auto& MM_CFG, class...>                                         \
    struct name {                                                                   \
        using Itself = name;                                                        \
        static constexpr auto kBlocks = toprope::abi::MatmulDesign::Blocks::blocks; \
        static constexpr auto kHalves = toprope::abi::MatmulDesign::Halves::halves; \
        static constexpr bool kIsScaled = is_scaled;                                \
    };
TOPROPE_POLICY(MatmulPolicy, All, None, false)
TOPROPE_POLICY(NBuffer33MatmulPolicy, All, None, false)
TOPROPE_POLICY(TrianUpperMatmulPolicy, Upper, None, false)
TOPROPE_POLICY(TrianLowerMatmulPolicy, Lower, None, false)
TOPROPE_POLICY(MatmulWithScalePolicy, All, None, true)
TOPROPE_POLICY(SplitMMatmulPolicy, All, ByRows, false)
TOPROPE_POLICY(SplitNMatmulPolicy, All, ByColumns, false)
#undef TOPROPE_POLICY

}  // namespace Detail
}  // namespace Impl

// Without singleCore sizes, only the base sizes are constant, and the rest comes from the tiling that Init is given.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = Impl::L1_SIZE) {
    namespace mm = toprope::matmul;
    const auto or_open = [](uint32_t size) { return size == 0 ? -1 : static_cast<int32_t>(size); };
    MatmulApiStaticTiling constant;
#define TOPROPE_OPEN(name) constant.name = -1;
    TOPROPE_CUBE_TILING_FIELDS(TOPROPE_OPEN)
#undef TOPROPE_OPEN
    constant.cfg = config;
    constant.singleCoreM = or_open(config.singleCoreM);
    constant.singleCoreN = or_open(config.singleCoreN);
    constant.singleCoreK = or_open(config.singleCoreK);
    constant.baseM = or_open(config.basicM);
    constant.baseN = or_open(config.basicN);
    constant.baseK = or_open(config.basicK);
    if (constant.singleCoreK < 0 || constant.baseM < 0 || constant.baseN < 0 || constant.baseK < 0) return constant;
    const mm::Factor a{toprope::abi::bits_of(toprope::type_of<typename A_TYPE::T>()), !A_TYPE::isTrans};
    const mm::Factor b{toprope::abi::bits_of(toprope::type_of<typename B_TYPE::T>()), B_TYPE::isTrans};
    if (toprope::abi::is_small_float(toprope::type_of<typename A_TYPE::T>()))
        l1Size -= static_cast<int32_t>(mm::scales_in_l1(constant.baseM, constant.baseN, constant.baseK));
    mm::fill_l1(constant, a.bytes(constant.baseM, constant.baseK), b.bytes(constant.baseN, constant.baseK),
                l1Size - constant.baseN * (mm::kAccumulatorBytes + mm::kQuantBytes));
    return constant;
}

}  // namespace AscendC

using AscendC::MatmulCallBackFunc;

#define MATMUL_POLICY_DEFAULT_OF(DEFAULT)        \
    template <const auto& = MM_CFG, typename...> \
    class MATMUL_POLICY = AscendC::Impl::Detail::DEFAULT
