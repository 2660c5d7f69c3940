// The Fixpipe that counts bursts. Assumed: the reference no longer lists it, so its meaning comes from published uses.
#pragma once

#include "toprope/cube/fixpipe.h"

namespace AscendC {

struct QuantParams {
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
};

struct Nz2NdSettings {
    bool nz2ndEn = false;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint16_t originalNSize = 0;
};

// A burst is a column of fractals, and its length counts blocks of L0C. `dstStride` counts elements between rows, or
// blocks between the end of one burst and the next.
template <class Accumulator = int32_t>
struct FixpipeParams {
    constexpr FixpipeParams() = default;
    constexpr FixpipeParams(uint16_t bursts, uint16_t length, uint16_t sourceGap, uint32_t stride)
        : cburstNum(bursts), burstLen(length), srcStride(sourceGap), dstStride(stride) {}

    uint16_t cburstNum = 0;
    uint16_t burstLen = 1;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdSettings nz2ndParams;
    uint8_t unitFlag = 0;
};

}  // namespace AscendC

namespace toprope {

template <class T, class U>
TOPROPE_INLINE void fixpipe_bursts(const abi::Ref& dst, const abi::Ref& src, const abi::Ref& scales,
                                   const AscendC::FixpipeParams<U>& given, Site site) {
    if (given.srcStride != 0) abi::unimplemented("FixpipeParams with a srcStride", site);
    constexpr uint32_t kLines = abi::kFractalLines;
    const AscendC::Nz2NdSettings& in_rows = given.nz2ndParams;
    const auto rows = static_cast<uint16_t>(given.burstLen * abi::kBlockBytes / sizeof(U) / kLines);
    const auto columns = static_cast<uint16_t>(in_rows.nz2ndEn ? in_rows.originalNSize : given.cburstNum * kLines);
    const auto stride =
        static_cast<uint32_t>(given.dstStride + (in_rows.nz2ndEn ? 0 : given.burstLen * sizeof(T) / sizeof(U)));
    const AscendC::FixpipeParamsV220 params(columns, rows, static_cast<uint16_t>((rows + kLines - 1) / kLines * kLines),
                                            stride, given.reluEn, given.quantParams.quantPre,
                                            given.quantParams.deqScalar, in_rows.ndNum, in_rows.srcNdStride,
                                            in_rows.dstNdStride, given.unitFlag);
    if (in_rows.nz2ndEn)
        fixpipe<T, U, AscendC::CFG_ROW_MAJOR>(dst, src, scales, params, site);
    else
        fixpipe<T, U, AscendC::CFG_NZ>(dst, src, scales, params, site);
}

}  // namespace toprope

namespace AscendC {

// The structure's type is deduced, so that a braced list never chooses these.
#define TOPROPE_OLDER_FIXPIPE(Dst)                                                                                 \
    template <class T, class U, class V, std::enable_if_t<std::is_same_v<U, V>, int> = 0>                          \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParams<V>& params,      \
                                TOPROPE_SITE) {                                                                    \
        toprope::fixpipe_bursts<T>(dst.ref(), src.ref(), {}, params, site);                                        \
    }                                                                                                              \
    template <class T, class U, class V, std::enable_if_t<std::is_same_v<U, V>, int> = 0>                          \
    TOPROPE_INLINE void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales, \
                                const FixpipeParams<V>& params, TOPROPE_SITE) {                                    \
        toprope::fixpipe_bursts<T>(dst.ref(), src.ref(), scales.ref(), params, site);                              \
    }
TOPROPE_OLDER_FIXPIPE(GlobalTensor)
TOPROPE_OLDER_FIXPIPE(LocalTensor)
#undef TOPROPE_OLDER_FIXPIPE

}  // namespace AscendC
