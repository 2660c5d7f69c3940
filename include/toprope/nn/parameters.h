// The parameters of the high-level calls on rows and shapes.
#pragma once

#include "toprope/abi/nn.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/language/chip.h"
#include "toprope/nn/modes.h"
#include "toprope/nn/softmax_split.h"
#include "toprope/nn/tiling_data.h"

namespace AscendC {

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    constexpr SoftmaxConfig(bool checksTiling = true, uint32_t m = 0, uint32_t k = 0,
                            SoftmaxMode outputs = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checksTiling), oriSrcM(m), oriSrcK(k), mode(outputs) {}
    bool isCheckTiling;
    uint32_t oriSrcM;
    uint32_t oriSrcK;
    SoftmaxMode mode;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

// The reference's samples build these two with parentheses as well as braces.
struct SoftMaxShapeInfo {
    constexpr SoftMaxShapeInfo(uint32_t m = 0, uint32_t k = 0, uint32_t originalM = 0, uint32_t originalK = 0)
        : srcM(m), srcK(k), oriSrcM(originalM), oriSrcK(originalK) {}
    uint32_t srcM;
    uint32_t srcK;
    uint32_t oriSrcM;
    uint32_t oriSrcK;
};

struct SoftMaxParams : SoftMaxShapeInfo {
    constexpr SoftMaxParams(uint32_t m = 0, uint32_t k = 0, uint32_t originalM = 0, uint32_t originalK = 0,
                            uint32_t loop = 1, uint32_t parts = 8, float shift = 0.9375F)
        : SoftMaxShapeInfo(m, k, originalM, originalK), loopCnt(loop), splitMeanCnt(parts), alpha(shift) {}
    uint32_t loopCnt;
    uint32_t splitMeanCnt;
    float alpha;
};

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
    uint32_t aLength = 0;
    uint32_t rLength = 0;
    uint32_t rLengthWithPadding = 0;
};

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NOBETA{ReducePattern::AR, -1, true, false, false};
inline constexpr NormalizeConfig NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true, false};
inline constexpr NormalizeConfig NLCFG_NOOPT{ReducePattern::AR, -1, true, true, false};

struct NormalizePara {
    uint32_t aLength = 0;
    uint32_t rLength = 0;
    uint32_t rLengthWithPadding = 0;
};

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
    uint32_t rnLength = 0;
    uint32_t abLength = 0;
    uint32_t abComputeLength = 0;
    float nRec = 0;
};

struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

struct WelfordFinalizePara {
    uint32_t rnLength = 0;
    uint32_t abLength = 0;
    uint32_t headCount = 0;
    uint32_t headCountLength = 0;
    uint32_t tailCount = 0;
    uint32_t tailCountLength = 0;
    float abRec = 0;
    float rRec = 0;
    float rRecWithCorrection = 0;
};

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};

struct MeanParams {
    uint32_t outter = 1;
    uint32_t inner = 0;
    uint32_t n = 0;
};

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

struct BroadcastTiling {
    uint32_t rank = 0;
};

struct PadParams {
    constexpr PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0)
        : leftPad(left), rightPad(right), padValue(value) {}
    uint16_t leftPad;
    uint16_t rightPad;
    int32_t padValue;
};

struct UnPadParams {
    constexpr UnPadParams(uint16_t left = 0, uint16_t right = 0) : leftPad(left), rightPad(right) {}
    uint16_t leftPad;
    uint16_t rightPad;
};

template <class T, class U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;
};

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

struct DropOutShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};
inline constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1;
inline constexpr uint32_t DROPOUT_MODE_BYTE_ALIGN = 2;
inline constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3;
inline constexpr uint32_t DROPOUT_MODE_BIT_MISALIGN = 4;

struct TopKInfo {
    int32_t outter = 1;
    int32_t inner = 0;
    int32_t n = 0;
};
inline constexpr TopKConfig defaultTopKConfig;
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

}  // namespace AscendC

namespace toprope::nn {

constexpr bool kIsExtended = kChip.row_calls == abi::RowCalls::Extended;

// `T` defers the test to the user's call.
template <class T>
constexpr bool since(abi::RowCalls first) {
    return kChip.row_calls >= first;
}

// The types that every chip takes, and those that dav-3510 adds.
struct Types {
    abi::TypeSet everywhere;
    abi::TypeSet later = 0;
};

template <class T>
constexpr bool takes(Types types) {
    return abi::contains(types.everywhere | (kIsExtended ? types.later : 0), type_of<T>());
}

inline constexpr abi::TypeSet kBytes = abi::type_set(abi::Type::I8, abi::Type::U8);
inline constexpr abi::TypeSet kLongs = abi::type_set(abi::Type::I64, abi::Type::U64);
inline constexpr abi::TypeSet kAll = kBytes | abi::kWords | kLongs;

// Each set, and what a compile error says of it.
inline constexpr Types kFloats{abi::kFloats};
#define TOPROPE_NN_Floats "half and float"
inline constexpr Types kReals{abi::kFloats, abi::type_set(abi::Type::BF16)};
#define TOPROPE_NN_Reals "half and float, and bfloat16_t on dav-3510"
inline constexpr Types kFloat{abi::type_set(abi::Type::F32)};
#define TOPROPE_NN_Float "float"
inline constexpr Types kHalf{abi::type_set(abi::Type::F16)};
#define TOPROPE_NN_Half "half"
inline constexpr Types kInt16{abi::type_set(abi::Type::I16)};
#define TOPROPE_NN_Int16 "int16_t"
inline constexpr Types kSummed{abi::type_set(abi::Type::F32), abi::type_set(abi::Type::I32, abi::Type::U32) | kLongs};
#define TOPROPE_NN_Summed "float, and 32-bit and 64-bit integers on dav-3510"
inline constexpr Types kOrdered{abi::kFloats, kAll};
#define TOPROPE_NN_Ordered "half and float, and bfloat16_t and integers on dav-3510"
inline constexpr Types kTruths{abi::type_set(abi::Type::U8, abi::Type::F32)};
#define TOPROPE_NN_Truths "uint8_t and float"
inline constexpr Types kMoved{kBytes | abi::kWords, kLongs};
#define TOPROPE_NN_Moved "types of up to 32 bits, and 64-bit integers on dav-3510"
inline constexpr Types kWords{abi::kWords, kAll};
#define TOPROPE_NN_Words "16-bit and 32-bit types, and other integers on dav-3510"
inline constexpr Types kPadded{abi::kIntegers | abi::kFloats};
#define TOPROPE_NN_Padded "half, float, and 16-bit and 32-bit integers"
inline constexpr Types kTransposed{abi::kWords, kBytes};
#define TOPROPE_NN_Transposed "16-bit and 32-bit types, and 8-bit integers on dav-3510"
inline constexpr Types kShorts{abi::kBits16 | abi::type_set(abi::Type::F16, abi::Type::BF16)};
#define TOPROPE_NN_Shorts "16-bit types"
inline constexpr Types kMasks{kBytes | abi::kIntegers};
#define TOPROPE_NN_Masks "masks of bool or of integers of up to 32 bits"

template <class T>
TOPROPE_INLINE abi::AnyTensor any_if(bool is_used, const AscendC::LocalTensor<T>& tensor) {
    return is_used ? any(tensor) : abi::AnyTensor{};
}

// Assumed: the first of these that gives a shape holds.
template <class T>
abi::RowShape softmax_shape(const AscendC::SoftMaxShapeInfo& given, const AscendC::SoftmaxConfig& config,
                            const AscendC::LocalTensor<T>& src, uint32_t tiled_rows, uint32_t tiled_width) {
    if (given.srcK != 0) return {given.srcM, given.srcK, given.oriSrcK != 0 ? given.oriSrcK : given.srcK};
    if (config.oriSrcM != 0 && config.oriSrcK != 0) {
        constexpr uint32_t kBlock = abi::kBlockBytes / sizeof(T);
        return {config.oriSrcM, (config.oriSrcK + kBlock - 1) / kBlock * kBlock, config.oriSrcK};
    }
    const AscendC::ShapeInfo info = src.GetShapeInfo();
    const uint32_t pitch = info.shapeDim == 0 ? 0 : info.shape[info.shapeDim - 1];
    if (pitch == 0) return {tiled_rows, tiled_width, tiled_width};
    return {static_cast<uint32_t>(GetShapeSize(info)) / pitch, pitch,
            info.originalShapeDim == 0 ? pitch : info.originalShape[info.originalShapeDim - 1]};
}

template <class Tiling>
abi::RowShape norm_shape(const Tiling& tiling) {
    return {tiling.bLength * tiling.sLength, tiling.hLength,
            tiling.originalHLength != 0 ? tiling.originalHLength : tiling.hLength};
}

}  // namespace toprope::nn

#define TOPROPE_NN_REQUIRE(name, T, types, calls)                                                              \
    static_assert(toprope::nn::since<T>(toprope::abi::RowCalls::calls), #name " does not exist on this chip"); \
    static_assert(toprope::nn::takes<T>(toprope::nn::k##types),                                                \
                  #name " does not take this type: it takes " TOPROPE_NN_##types)
