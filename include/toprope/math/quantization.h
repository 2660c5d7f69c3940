// The high-level calls that quantise, and those that undo it.
#pragma once

#include "toprope/math/forms.h"

namespace AscendC {

enum class QuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
enum class DequantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
enum class AntiQuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
#define TOPROPE_POLICIES PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP
enum class AscendQuantPolicy : int32_t { TOPROPE_POLICIES };
enum class AscendDeQuantPolicy : int32_t { TOPROPE_POLICIES };
enum class AscendAntiQuantPolicy : int32_t { TOPROPE_POLICIES };
#undef TOPROPE_POLICIES
enum DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct QuantizeConfig {
    QuantizePolicy policy;
    bool hasOffset;
    RoundMode roundMode = RoundMode::CAST_RINT;
    int32_t kDim = 1;
};

struct DequantizeConfig {
    DequantizePolicy policy;
    bool hasOffset = false;
    int32_t kDim = 1;
};

struct AntiQuantizeConfig {
    AntiQuantizePolicy policy;
    bool hasOffset;
    int32_t kDim = 1;
};

// The reference gives this name two layouts: four counts, or a flag, an axis and a rounding.
struct AscendQuantConfig {
    constexpr AscendQuantConfig(uint32_t elements = 0, uint32_t offsets = 0, uint32_t scales = 0, uint32_t bytes = 0)
        : calcCount(elements), offsetCount(offsets), scaleCount(scales), workLocalSize(bytes) {}
    template <class Flag, std::enable_if_t<std::is_same_v<Flag, bool>, int> = 0>
    constexpr AscendQuantConfig(Flag with_offset, int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
        : hasOffset(with_offset), kDim(axis), roundMode(mode) {}

    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
    bool hasOffset = false;
    int32_t kDim = 1;
    RoundMode roundMode = RoundMode::CAST_RINT;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

struct AscendDeQuantConfig {
    bool hasOffset;
    int32_t kDim = 1;
};

struct AscendAntiQuantConfig {
    bool hasOffset;
    bool isTranspose;
    int32_t kDim = 1;
};

#define TOPROPE_MATRIX_PARAMS(name, ...) \
    struct name {                        \
        uint32_t __VA_ARGS__;            \
        uint32_t groupSize = 0;          \
    };
TOPROPE_MATRIX_PARAMS(QuantizeParams, m, n)
TOPROPE_MATRIX_PARAMS(DequantizeParams, m, n)
TOPROPE_MATRIX_PARAMS(AntiQuantizeParams, m, n)
TOPROPE_MATRIX_PARAMS(AscendQuantParam, m, n, calCount)
TOPROPE_MATRIX_PARAMS(AscendDeQuantParam, m, n, calCount)
TOPROPE_MATRIX_PARAMS(AscendAntiQuantParam, m, n, calCount)
#undef TOPROPE_MATRIX_PARAMS

struct DequantParams {
    uint32_t m;
    uint32_t n;
    uint32_t calCount;
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0;
    uint32_t offsetWidth = 0;
    uint32_t scaleHeight = 0;
    uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace toprope::math {

using abi::math::Scaling;
using abi::math::Sharing;

inline constexpr abi::TypeSet kSmallFloats =
    abi::type_set(Type::F8E4M3, Type::F8E5M2, Type::HiF8, Type::F4E2M1, Type::F4E1M2);

// Documented: before dav-3510, quantising works in half, whatever it is given.
template <class Dst, class Src, class Scale>
TOPROPE_INLINE Scaling quantizing(const AscendC::LocalTensor<Dst>& dst, const AscendC::LocalTensor<Src>& src,
                                  const Scale& scale, const Operand& offset,
                                  AscendC::RoundMode mode = AscendC::RoundMode::CAST_RINT) {
    static_assert(takes<Dst>(abi::type_set(Type::I8), kSmallFloats),
                  "quantising gives int8_t, and on dav-3510 the 8-bit and 4-bit floats");
    static_assert(takes<Src>(abi::kFloats, kReals), "quantising takes half and float, and on dav-3510 bfloat16_t");
    static_assert(takes<typename ElementOf<Scale>::Element>(kReals), "a scale is half, bfloat16_t or float");
    const bool in_half = !kHasExtendedMath<Src>;
    return {given(dst), given(src), given(scale), offset, false, in_half, static_cast<abi::Rounding>(mode)};
}

template <class Dst, class Src, class Scale>
TOPROPE_INLINE Scaling dequantizing(const AscendC::LocalTensor<Dst>& dst, const AscendC::LocalTensor<Src>& src,
                                    const Scale& scale) {
    using Factor = typename ElementOf<Scale>::Element;
    static_assert(takes<Src>(abi::type_set(Type::I32), abi::type_set(Type::F32)) && takes<Dst>(kReals),
                  "dequantising goes from int32_t, or on dav-3510 float, to half, bfloat16_t or float");
    static_assert(takes<Factor>(abi::type_set(Type::BF16, Type::F32), kReals) ||
                      (kIsTensor<Scale> && std::is_same_v<Factor, uint64_t>),
                  "a dequantising scale is bfloat16_t, float, a tensor of uint64_t, or on dav-3510 half");
    return {given(dst), given(src), given(scale), {}, false, false};
}

template <class Dst, class Src, class Scale>
TOPROPE_INLINE Scaling antiquantizing(const AscendC::LocalTensor<Dst>& dst, const AscendC::LocalTensor<Src>& src,
                                      const Scale& scale, const Operand& offset) {
    static_assert(takes<Src>(abi::type_set(Type::I8, Type::I4), kSmallFloats),
                  "antiquantising takes int8_t and int4b_t, and on dav-3510 the 8-bit and 4-bit floats");
    static_assert(takes<Dst>(abi::type_set(Type::F16, Type::BF16), kReals),
                  "antiquantising gives half and bfloat16_t, and on dav-3510 float");
    static_assert(takes<typename ElementOf<Scale>::Element>(kReals, abi::type_set(Type::F8E8M0)),
                  "a scale is half, bfloat16_t or float, or on dav-3510 fp8_e8m0_t");
    return {given(dst), given(src), given(scale), offset, true, std::is_same_v<Dst, half> && !kHasExtendedMath<Dst>};
}

template <bool kIsUsed, class Offset>
TOPROPE_INLINE Operand offset_if(const Offset& offset) {
    if constexpr (!kIsUsed)
        return {};
    else if constexpr (kIsTensor<Offset>)
        return given(offset);
    else
        return given(static_cast<float>(offset));
}

template <auto policy, class Scale>
constexpr Sharing sharing_of() {
    static_assert(static_cast<int>(policy) <= static_cast<int>(Sharing::Group), "this policy is reserved");
    constexpr auto kSharing = static_cast<Sharing>(policy);
    static_assert((kSharing == Sharing::Tensor) != kIsTensor<Scale>,
                  "PER_TENSOR takes a scalar scale, and the other policies take a tensor");
    return kSharing;
}

template <auto policy>
constexpr Sharing token_or_group() {
    static_assert(policy == decltype(policy)::PER_TOKEN || policy == decltype(policy)::PER_GROUP,
                  "this form takes PER_TOKEN and PER_GROUP; the other policies are reserved");
    return static_cast<Sharing>(policy);
}

// Documented: counts that the configuration fixes stand in for the arguments.
constexpr uint32_t fixed_or(uint32_t fixed, uint32_t companion, uint32_t argument) {
    return fixed != 0 && companion != 0 ? fixed : argument;
}

// The scales' shape comes from `info`, or else from a tensor's ShapeInfo. The offsets' is the same.
template <class T>
void antiquantize_groups(const abi::HighLevelCall& call, const Scaling& scaling, const AscendC::LocalTensor<T>& offset,
                         const AscendC::LocalTensor<T>& scale, uint32_t k, bool is_transposed,
                         const AscendC::AntiQuantShapeInfo& info) {
    uint32_t height = info.scaleHeight != 0 ? info.scaleHeight : info.offsetHeight;
    uint32_t width = info.scaleWidth != 0 ? info.scaleWidth : info.offsetWidth;
    const AscendC::ShapeInfo shape = (scale.GetShapeInfo().shapeDim == 2 ? scale : offset).GetShapeInfo();
    if ((height == 0 || width == 0) && shape.shapeDim == 2) {
        height = shape.shape[0];
        width = shape.shape[1];
    }
    scale_groups(call, scaling, k, is_transposed, height, width);
}

}  // namespace toprope::math

namespace AscendC {

// clang-format off
#define TOPROPE_QUANT_FORMS(head, Dst, check, config)                                                                 \
    TOPROPE_BUFFERED(AscendQuant, head, (const LocalTensor<Dst>& dst, const LocalTensor<T>& src),                     \
        (float scale, float offset, uint32_t count), check;                                                           \
        scale_matrix(call, quantizing(dst, src, scale, given(offset)),                                                \
                     {Sharing::Tensor, 1, fixed_or(config.calcCount, config.workLocalSize, count)}))                  \
    TOPROPE_BUFFERED(AscendQuant, head, (const LocalTensor<Dst>& dst, const LocalTensor<T>& src),                     \
        (float scale, float offset), check;                                                                           \
        scale_matrix(call, quantizing(dst, src, scale, given(offset)),                                                \
                     {Sharing::Tensor, 1, fixed_or(config.calcCount, config.workLocalSize, src.GetSize())}))          \
    TOPROPE_QUANT_CHANNELS(head, Dst, check, config, (toprope::Exactly<T> offset, uint32_t scales, uint32_t count),    \
        count, scales, scales)                                                                                        \
    TOPROPE_QUANT_CHANNELS(head, Dst, check, config,                                                                  \
        (const LocalTensor<T>& offset, uint32_t scales, uint32_t offsets, uint32_t count), count, scales, offsets)    \
    TOPROPE_QUANT_CHANNELS(head, Dst, check, config, (toprope::Exactly<T> offset),                                     \
        src.GetSize(), scale.GetSize(), scale.GetSize())                                                              \
    TOPROPE_QUANT_CHANNELS(head, Dst, check, config, (const LocalTensor<T>& offset),                                  \
        src.GetSize(), scale.GetSize(), offset.GetSize())
#define TOPROPE_QUANT_CHANNELS(head, Dst, check, config, after, elements, scale_count, offset_count) \
    TOPROPE_BUFFERED(AscendQuant, head, (const LocalTensor<Dst>& dst, const LocalTensor<T>& src),    \
        (const LocalTensor<T>& scale, TOPROPE_LIST after), check;                                    \
        scale_channels(call, quantizing(dst, src, scale, given(offset)),                             \
                       fixed_or(config.calcCount, config.scaleCount, elements),                      \
                       fixed_or(config.scaleCount, config.calcCount, scale_count),                   \
                       fixed_or(config.scaleCount, config.calcCount, offset_count)))
TOPROPE_QUANT_FORMS((TOPROPE_REUSE, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG), int8_t,
    TOPROPE_REQUIRE(AscendQuant, T, Floats), config)
TOPROPE_QUANT_FORMS((class Dst, TOPROPE_REUSE), Dst,
    TOPROPE_ONLY_3510(AscendQuant with a chosen result type, T), ASCEND_QUANT_DEFAULT_CFG)
#undef TOPROPE_QUANT_CHANNELS
#undef TOPROPE_QUANT_FORMS

#define TOPROPE_DST_SRC_TYPES const LocalTensor<Dst>& dst, const LocalTensor<Src>& src

#define TOPROPE_QUANT_BY_POLICY(Offset)                                                                         \
    TOPROPE_BUFFERED(AscendQuant,                                                                               \
        (class Dst, class Src, class Scale, bool isReuseSource = false, const AscendQuantConfig& config,        \
         const AscendQuantPolicy& policy),                                                                      \
        (TOPROPE_DST_SRC_TYPES), (const LocalTensor<Scale>& scale, const Offset& offset,                        \
                                  const AscendQuantParam& params),                                              \
        TOPROPE_ONLY_3510(AscendQuant by token or group, Src);                                                  \
        scale_counted(call, quantizing(dst, src, scale, offset_if<config.hasOffset>(offset), config.roundMode), \
                      {token_or_group<policy>(), params.m, params.n, params.groupSize, config.kDim}, params.calCount))
TOPROPE_QUANT_BY_POLICY(LocalTensor<Scale>)
TOPROPE_QUANT_BY_POLICY(toprope::Scalar<Scale>)
#undef TOPROPE_QUANT_BY_POLICY

#define TOPROPE_DEQUANT_HEAD class Dst, class Scale, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW
#define TOPROPE_DEQUANT_OPERANDS(Factor) const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src, const Factor& scale
#define TOPROPE_DEQUANT(Factor)                                                                                  \
    TOPROPE_BUFFERED(AscendDequant, (TOPROPE_DEQUANT_HEAD), (TOPROPE_DEQUANT_OPERANDS(Factor)),                  \
        (DequantParams params),                                                                                  \
        scale_rows(call, dequantizing(dst, src, scale), params.m, params.n, params.calCount,                     \
                   mode == DEQUANT_WITH_SINGLE_ROW))
TOPROPE_DEQUANT(LocalTensor<Scale>)
TOPROPE_DEQUANT(Scale)
// Assumed: the earlier forms treat the source as one row.
TOPROPE_COUNTED(AscendDequant, (TOPROPE_DEQUANT_HEAD), (TOPROPE_DEQUANT_OPERANDS(LocalTensor<Scale>)), scale,
    scale_rows(call, dequantizing(dst, src, scale), 1, src.GetSize(), count, mode == DEQUANT_WITH_SINGLE_ROW))
#undef TOPROPE_DEQUANT
#undef TOPROPE_DEQUANT_OPERANDS
#undef TOPROPE_DEQUANT_HEAD

TOPROPE_BUFFERED(AscendDequant,
    (class Dst, class Src, class Scale, const AscendDeQuantConfig& config, const AscendDeQuantPolicy& policy),
    (TOPROPE_DST_SRC_TYPES, const LocalTensor<Scale>& scale, const LocalTensor<Scale>&),
    (const AscendDeQuantParam& params),
    TOPROPE_ONLY_3510(AscendDequant by token or group, Src);
    scale_counted(call, dequantizing(dst, src, scale),
                  {token_or_group<policy>(), params.m, params.n, params.groupSize, config.kDim}, params.calCount))

#define TOPROPE_ANTIQUANT(before, ...)                                                                     \
    TOPROPE_BUFFERED(AscendAntiQuant, (class Src, class Dst, bool isTranspose),                            \
        (TOPROPE_DST_SRC_TYPES, TOPROPE_LIST before),                                                      \
        ([[maybe_unused]] uint32_t k, [[maybe_unused]] const AntiQuantShapeInfo& info = {}), __VA_ARGS__)
TOPROPE_ANTIQUANT((const LocalTensor<Dst>& offset, const LocalTensor<Dst>& scale),
    antiquantize_groups(call, antiquantizing(dst, src, scale, given(offset)), offset, scale, k, isTranspose, info))
TOPROPE_ANTIQUANT((toprope::Scalar<Dst> offset, toprope::Scalar<Dst> scale),
    scale_matrix(call, antiquantizing(dst, src, scale, given(offset)), {Sharing::Tensor, 1, src.GetSize()}))
TOPROPE_ANTIQUANT((const LocalTensor<Dst>& scale),
    antiquantize_groups(call, antiquantizing(dst, src, scale, {}), scale, scale, k, isTranspose, info))
TOPROPE_ANTIQUANT((toprope::Scalar<Dst> scale),
    scale_matrix(call, antiquantizing(dst, src, scale, {}), {Sharing::Tensor, 1, src.GetSize()}))
TOPROPE_ANTIQUANT((const LocalTensor<fp8_e8m0_t>& scale),
    TOPROPE_ONLY_3510(AscendAntiQuant by group, Src);
    const uint32_t n = k == 0 ? 0 : src.GetSize() / k;
    scale_matrix(call, antiquantizing(dst, src, scale, {}),
                 {Sharing::Group, isTranspose ? n : k, isTranspose ? k : n, 32, isTranspose ? 1 : 0}))
#undef TOPROPE_ANTIQUANT

TOPROPE_BUFFERED(AscendAntiQuant,
    (class Dst, class Src, class Scale, const AscendAntiQuantConfig& config, const AscendAntiQuantPolicy& policy),
    (TOPROPE_DST_SRC_TYPES, const LocalTensor<Scale>& scale, const LocalTensor<Scale>& offset),
    (const AscendAntiQuantParam& params),
    TOPROPE_ONLY_3510(AscendAntiQuant by token or group, Src);
    scale_counted(call, antiquantizing(dst, src, scale, offset_if<config.hasOffset>(offset)),
                  {token_or_group<policy>(), params.m, params.n, params.groupSize,
                   config.isTranspose ? 1 - config.kDim : config.kDim}, params.calCount))

#define TOPROPE_BY_CONFIG(name, before, after, ...)                                                            \
    TOPROPE_BUFFERED(name, (const name##Config& config, class Dst, class Src, class Scale, class Offset),      \
        before, after,                                                                                         \
        TOPROPE_ONLY_3510(name, Src);                                                                          \
        scale_matrix(call, __VA_ARGS__,                                                                        \
                     {sharing_of<config.policy, Scale>(), params.m, params.n, params.groupSize, config.kDim}))
TOPROPE_BY_CONFIG(Quantize, (TOPROPE_DST_SRC_TYPES),
    (const Scale& scale, const Offset& offset, const QuantizeParams& params),
    quantizing(dst, src, scale, offset_if<config.hasOffset>(offset), config.roundMode))
TOPROPE_BY_CONFIG(Dequantize, (TOPROPE_DST_SRC_TYPES, const Scale& scale, const Offset&),
    (const DequantizeParams& params), dequantizing(dst, src, scale))
TOPROPE_BY_CONFIG(AntiQuantize, (TOPROPE_DST_SRC_TYPES, const Scale& scale, const Offset& offset),
    (const AntiQuantizeParams& params), antiquantizing(dst, src, scale, offset_if<config.hasOffset>(offset)))
#undef TOPROPE_BY_CONFIG
#undef TOPROPE_DST_SRC_TYPES
// clang-format on

}  // namespace AscendC
