// Ascend950's forms of the calls with a scalar: it may come first or last, and may be a tensor's first element.
#pragma once

#include "toprope/abi/by_registers.h"
#include "toprope/ascendc/compare_select.h"

namespace AscendC {

struct BinaryDefaultType {};

struct BinaryConfig {
    int8_t scalarTensorIndex = 1;  // which of two tensors stands for the scalar
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{1};

}  // namespace AscendC

namespace toprope {

// Defaults that no user writes. They tell a call that names these arguments from one that the usual form serves.
struct Unnamed {};
inline constexpr AscendC::BinaryConfig kUnnamedConfig{1};

template <class T>
inline constexpr bool kIsLocalTensor = false;
template <class T>
inline constexpr bool kIsLocalTensor<AscendC::LocalTensor<T>> = true;

template <const AscendC::BinaryConfig& kConfig>
inline constexpr bool kNamesConfig = true;
template <>
inline constexpr bool kNamesConfig<kUnnamedConfig> = false;

template <class Named, const AscendC::BinaryConfig& kConfig, class First, class Second>
using IfOnlyFlexible = std::enable_if_t<std::is_same_v<Named, AscendC::BinaryDefaultType> || kNamesConfig<kConfig> ||
                                            !kIsLocalTensor<First> || kIsLocalTensor<Second>,
                                        int>;

template <class T>
struct TensorAndScalar {
    using Element = T;
    const AscendC::LocalTensor<T>& tensor;
    uint64_t scalar;
    bool is_scalar_first;
};

template <class T, class Given>
TOPROPE_INLINE TensorAndScalar<T> with_scalar(const char* name, const AscendC::LocalTensor<T>& tensor,
                                              const Given& scalar, bool is_scalar_first, Site site) {
    if constexpr (kIsLocalTensor<Given>) {
        static_assert(std::is_same_v<Given, AscendC::LocalTensor<T>>, "both sources must have one type");
        return {tensor, abi::element_as_scalar(name, scalar.ref(), sizeof(Scalar<T>), site), is_scalar_first};
    } else {
        return {tensor, to_bits(static_cast<Scalar<T>>(scalar)), is_scalar_first};
    }
}

template <const AscendC::BinaryConfig& kConfig, class First, class Second>
TOPROPE_INLINE auto sort_sources(const char* name, const First& first, const Second& second, Site site) {
    static_assert(kIsLocalTensor<First> || kIsLocalTensor<Second>, "one of the two sources must be a LocalTensor");
    if constexpr (!kIsLocalTensor<First> || (kIsLocalTensor<Second> && kConfig.scalarTensorIndex == 0))
        return with_scalar(name, second, first, true, site);
    else
        return with_scalar(name, first, second, false, site);
}

template <abi::VectorOp kOp, class T, class U>
TOPROPE_INLINE void issue_flexible(const char* name, Site site, const abi::Extent& extent,
                                   const AscendC::LocalTensor<T>& dst, const TensorAndScalar<U>& sources,
                                   const AscendC::UnaryRepeatParams& strides = {}) {
    const bool is_ordered = kOp == abi::VectorOp::Subs || kOp == abi::VectorOp::Divs;
    issue_unary(
        {name, site, kOp, TOPROPE_OPTION(ScalarComesFirst, is_ordered && sources.is_scalar_first), sources.scalar},
        extent, dst, sources.tensor, strides);
}

template <class T, class U>
TOPROPE_INLINE void issue_flexible_compare(Site site, AscendC::CMPMODE mode, const abi::Extent& extent,
                                           const AscendC::LocalTensor<U>& dst, const TensorAndScalar<T>& sources,
                                           const AscendC::UnaryRepeatParams& strides = {}) {
    using AscendC::CMPMODE;
    const CMPMODE mirrored = mode == CMPMODE::LT   ? CMPMODE::GT
                             : mode == CMPMODE::GT ? CMPMODE::LT
                             : mode == CMPMODE::LE ? CMPMODE::GE
                             : mode == CMPMODE::GE ? CMPMODE::LE
                                                   : mode;
    issue_compare<T>("Compares", site, sources.is_scalar_first ? mirrored : mode, extent, dst,
                     operand(sources.tensor, strides.srcBlkStride, strides.srcRepStride), {}, sources.scalar);
}

// Assumed: the tensor has the strides of the place that it is given in.
template <class T, class U>
TOPROPE_INLINE void issue_flexible_select(Site site, AscendC::SELMODE mode, const abi::Extent& extent,
                                          const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& choices,
                                          const TensorAndScalar<T>& sources, AscendC::BinaryRepeatParams strides = {}) {
    if (sources.is_scalar_first) {
        strides.src0BlkStride = strides.src1BlkStride;
        strides.src0RepStride = strides.src1RepStride;
    }
    issue_select(site, mode, extent, dst, bit_operand(choices), sources.tensor, {}, strides, sources.scalar,
                 sources.is_scalar_first);
}

}  // namespace toprope

namespace AscendC {

// `Unless` is BinaryDefaultType for a call that has no other form.
#define TOPROPE_FLEXIBLE(name, types, Unless)                                                                        \
    template <class Named = toprope::Unnamed, bool isSetMask = true,                                                 \
              const BinaryConfig& config = toprope::kUnnamedConfig, class T, class S, class V,                       \
              toprope::IfOnlyFlexible<Unless, config, S, V> = 0>                                                     \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const S& src0, const V& src1, int32_t count, TOPROPE_SITE) { \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                    \
        toprope::issue_flexible<toprope::abi::VectorOp::name, T, T>(                                                 \
            #name, site, toprope::first<isSetMask>(count), dst,                                                      \
            toprope::sort_sources<config>(#name, src0, src1, site));                                                 \
    }                                                                                                                \
    template <class Named = toprope::Unnamed, bool isSetMask = true,                                                 \
              const BinaryConfig& config = toprope::kUnnamedConfig, class T, class S, class V,                       \
              toprope::IfOnlyFlexible<Unless, config, S, V> = 0>                                                     \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const S& src0, const V& src1, toprope::Mask mask,            \
                             toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {             \
        TOPROPE_REQUIRE_OP(name, name, T, types);                                                                    \
        toprope::issue_flexible<toprope::abi::VectorOp::name, T, T>(                                                 \
            #name, site, mask.extent<T, isSetMask>(repeats), dst,                                                    \
            toprope::sort_sources<config>(#name, src0, src1, site), strides);                                        \
    }
TOPROPE_FLEXIBLE(Adds, Numbers, Named)
TOPROPE_FLEXIBLE(Muls, Numbers, Named)
TOPROPE_FLEXIBLE(Maxs, Numbers, Named)
TOPROPE_FLEXIBLE(Mins, Numbers, Named)
TOPROPE_FLEXIBLE(Subs, Numbers, BinaryDefaultType)
TOPROPE_FLEXIBLE(Divs, Floats, BinaryDefaultType)
TOPROPE_FLEXIBLE(Ands, Bits16, BinaryDefaultType)
TOPROPE_FLEXIBLE(Ors, Bits16, BinaryDefaultType)
#undef TOPROPE_FLEXIBLE

#define TOPROPE_MULS_CAST(name)                                                                                      \
    template <class = BinaryDefaultType, class = BinaryDefaultType,                                                  \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class S, class V>                                  \
    TOPROPE_INLINE void name(const LocalTensor<half>& dst, const S& src0, const V& src1, uint32_t count,             \
                             TOPROPE_SITE) {                                                                         \
        const auto sources = toprope::sort_sources<config>(#name, src0, src1, site);                                 \
        static_assert(std::is_same_v<typename decltype(sources)::Element, float>, #name " goes from float to half"); \
        toprope::issue_flexible<toprope::abi::VectorOp::MulsCast>(#name, site, toprope::first(count), dst, sources); \
    }
TOPROPE_MULS_CAST(MulsCast)
TOPROPE_MULS_CAST(FusedMulsCast)
#undef TOPROPE_MULS_CAST

template <class Named = toprope::Unnamed, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = toprope::kUnnamedConfig, class U, class S, class V,
          toprope::IfOnlyFlexible<Named, config, S, V> = 0>
TOPROPE_INLINE void Compares(const LocalTensor<U>& dst, const S& src0, const V& src1, CMPMODE mode, uint32_t count,
                             TOPROPE_SITE) {
    toprope::issue_flexible_compare(site, mode, toprope::first(count), dst,
                                    toprope::sort_sources<config>("Compares", src0, src1, site));
}

template <class Named = toprope::Unnamed, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = toprope::kUnnamedConfig, class U, class S, class V,
          toprope::IfOnlyFlexible<Named, config, S, V> = 0>
TOPROPE_INLINE void Compares(const LocalTensor<U>& dst, const S& src0, const V& src1, CMPMODE mode, toprope::Mask mask,
                             toprope::Repeats repeats, const UnaryRepeatParams& strides, TOPROPE_SITE) {
    const auto sources = toprope::sort_sources<config>("Compares", src0, src1, site);
    using T = typename decltype(sources)::Element;
    toprope::issue_flexible_compare(site, mode, toprope::compared_lanes<T, isSetMask>(mask, repeats), dst, sources,
                                    strides);
}

// Two tensors are the usual Select, unless the call names a configuration.
template <class Named = toprope::Unnamed, class = BinaryDefaultType,
          const BinaryConfig& config = toprope::kUnnamedConfig, class T, class U, class S, class V,
          toprope::IfOnlyFlexible<Named, config, S, void> = 0>
TOPROPE_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choices, const S& src0, const V& src1,
                           SELMODE mode, uint32_t count, TOPROPE_SITE) {
    toprope::issue_flexible_select(site, mode, toprope::first(count), dst, choices,
                                   toprope::sort_sources<config>("Select", src0, src1, site));
}

template <class Named = toprope::Unnamed, class = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = toprope::kUnnamedConfig, class T, class U, class S, class V,
          toprope::IfOnlyFlexible<Named, config, S, void> = 0>
TOPROPE_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choices, const S& src0, const V& src1,
                           SELMODE mode, toprope::Mask mask, toprope::Repeats repeats,
                           const BinaryRepeatParams& strides, TOPROPE_SITE) {
    toprope::issue_flexible_select(site, mode, mask.extent<T, isSetMask>(repeats), dst, choices,
                                   toprope::sort_sources<config>("Select", src0, src1, site), strides);
}

}  // namespace AscendC
