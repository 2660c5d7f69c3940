// The registers of register vector programming, and the options of its calls.
#pragma once

#include "toprope/abi/reg.h"
#include "toprope/ascendc/arguments.h"
#include "toprope/ascendc/constants.h"

namespace AscendC {

template <class T>
struct Complex {
    Complex() = default;
    template <class Real, class Imaginary = int, class = decltype(static_cast<float>(Real()))>
    constexpr Complex(Real re, Imaginary im = 0) : real(static_cast<T>(re)), imag(static_cast<T>(im)) {}

    T real;
    T imag;
};

inline constexpr uint32_t VECTOR_REG_WIDTH = toprope::abi::reg::kBytes;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

enum class SpecialPurposeReg : uint8_t { AR };

template <SpecialPurposeReg>
TOPROPE_INLINE int64_t GetSpr(TOPROPE_SITE) {
    return static_cast<int64_t>(toprope::abi::read_register(toprope::abi::Register::GatheredCount, site));
}

template <SpecialPurposeReg>
TOPROPE_INLINE void ClearSpr(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::GatheredCount, 0, site);
}

// clang-format off
enum class DivAlgo : uint8_t {
    INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE,
};
enum class SqrtAlgo : uint8_t {
    INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE,
};
// clang-format on
enum class ExpAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LnAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LogAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log2Algo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log10Algo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };

namespace Reg {

using AscendC::ClearSpr;
using AscendC::DivAlgo;
using AscendC::ExpAlgo;
using AscendC::LnAlgo;
using AscendC::Log10Algo;
using AscendC::Log2Algo;
using AscendC::LogAlgo;
using AscendC::ReduceType;
using AscendC::RoundMode;
using AscendC::SqrtAlgo;

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    static_assert(regTrait.REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, Complex<half>>,
                  "RegTraitNumTwo is for 64-bit types and complex32");
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;

    RegTensor() = default;
    // As between a compiler's vector types, a cast keeps the bytes.
    template <class U>
    explicit RegTensor(const RegTensor<U, regTrait>& other) {
        for (int part = 0; part < regTrait.REG_NUM; ++part) reg[part] = other.reg[part];
    }

    toprope::abi::reg::Vector reg[regTrait.REG_NUM];
};

using MaskReg = toprope::abi::reg::Mask;
using UnalignRegForLoad = toprope::abi::reg::Unaligned;
using UnalignRegForStore = toprope::abi::reg::Unaligned;
using UnalignReg = toprope::abi::reg::Unaligned;

struct AddrReg {
    uint32_t bytes = 0;
};

enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern : uint8_t { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };
enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode : uint8_t { NO_STORE_REG, STORE_REG };
enum class PairReduce : uint8_t { SUM };
enum class HistogramsBinType : uint8_t { BIN0, BIN1 };
enum class HistogramsType : uint8_t { FREQUENCY, ACCUMULATE };
enum class MemType : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

// A pattern and an element's bytes. Zero bytes stands for those of the call's type.
#define TOPROPE_DIST(pattern, width) (static_cast<int>(toprope::abi::reg::Pattern::pattern) * 16 + (width))
#define TOPROPE_DISTS(name, pattern) name##_B8 = TOPROPE_DIST(pattern, 1), name##_B16 = TOPROPE_DIST(pattern, 2)
#define TOPROPE_DISTS_TO_32(name, pattern) TOPROPE_DISTS(name, pattern), name##_B32 = TOPROPE_DIST(pattern, 4)
enum class LoadDist : uint8_t {
    DIST_NORM = TOPROPE_DIST(Whole, 0),
    TOPROPE_DISTS_TO_32(DIST_BRC, First),
    TOPROPE_DISTS(DIST_US, Upsampled),
    TOPROPE_DISTS(DIST_DS, Downsampled),
    TOPROPE_DISTS_TO_32(DIST_UNPACK, Halved),
    DIST_UNPACK4_B8 = TOPROPE_DIST(Quartered, 1),
    DIST_BLK = TOPROPE_DIST(OneBlock, 0),
    DIST_E2B_B16 = TOPROPE_DIST(ElementPerBlock, 2),
    DIST_E2B_B32 = TOPROPE_DIST(ElementPerBlock, 4),
    TOPROPE_DISTS_TO_32(DIST_DINTLV, Interleaved),
};
enum class StoreDist : uint8_t {
    DIST_NORM = TOPROPE_DIST(Whole, 0),
    TOPROPE_DISTS_TO_32(DIST_NORM, Whole),
    TOPROPE_DISTS_TO_32(DIST_FIRST_ELEMENT, First),
    DIST_PACK_B16 = TOPROPE_DIST(Halved, 2),
    DIST_PACK_B32 = TOPROPE_DIST(Halved, 4),
    DIST_PACK_B64 = TOPROPE_DIST(Halved, 8),
    DIST_PACK4_B32 = TOPROPE_DIST(Quartered, 4),
    TOPROPE_DISTS_TO_32(DIST_INTLV, Interleaved),
};
enum class MaskDist : uint8_t {
    DIST_NORM = TOPROPE_DIST(Whole, 0),
    DIST_US = TOPROPE_DIST(Upsampled, 0),
    DIST_DS = TOPROPE_DIST(Downsampled, 0),
    DIST_PACK = TOPROPE_DIST(Halved, 0),
};
#undef TOPROPE_DISTS_TO_32
#undef TOPROPE_DISTS
#undef TOPROPE_DIST

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

struct DivSpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    DivAlgo algo = DivAlgo::INTRINSIC;

    constexpr bool keeps_subnormals() const { return algo >= DivAlgo::PRECISION_0ULP_FTZ_FALSE; }
};

struct SqrtSpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    SqrtAlgo algo = SqrtAlgo::INTRINSIC;

    constexpr bool keeps_subnormals() const {
        return precisionMode || (algo != SqrtAlgo::INTRINSIC && algo != SqrtAlgo::PRECISION_1ULP_FTZ_TRUE);
    }
};

template <class Algorithm>
struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algorithm algo = Algorithm::INTRINSIC;

    constexpr bool keeps_subnormals() const { return algo == Algorithm::PRECISION_1ULP_FTZ_FALSE; }
};
using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using Log2SpecificMode = SpecificMode<Log2Algo>;
using Log10SpecificMode = SpecificMode<Log10Algo>;

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;

template <>
inline constexpr toprope::abi::Type toprope::kSmallType<complex32> = toprope::abi::Type::C32;
template <>
inline constexpr toprope::abi::Type toprope::kSmallType<complex64> = toprope::abi::Type::C64;

namespace toprope::reg {

// Lives as long as a vector function runs. `toprope cc` declares one at the top of each `__simd_vf__` function.
struct VectorFunction {
    TOPROPE_INLINE explicit VectorFunction(TOPROPE_SITE) { abi::reg::begin_function(site); }
    TOPROPE_INLINE ~VectorFunction() { abi::reg::end_function(); }
    VectorFunction(const VectorFunction&) = delete;
    VectorFunction& operator=(const VectorFunction&) = delete;
};

}  // namespace toprope::reg

#define __VEC_SCOPE__ if (const ::toprope::reg::VectorFunction toprope_scope{}; true)
