// Ascend950's copy of up to five dimensions, each with strides and padding of its own.
#pragma once

#include "toprope/abi/by_registers.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;  // for every dimension
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

template <uint8_t dim>
struct NdDmaLoopInfo {
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <class T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

// The earlier names.
using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <class T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params,
                             TOPROPE_SITE) {
    static_assert(dim >= 1 && dim <= toprope::abi::kMostCopyDimensions, "this DataCopy takes 1 to 5 dimensions");
    toprope::abi::DimensionCopy copy{"DataCopy",
                                     site,
                                     dst.ref(),
                                     src.ref(),
                                     sizeof(T),
                                     config.isNearestValueMode,
                                     toprope::to_bits(params.constantValue)};
    const NdDmaLoopInfo<dim>& loops = params.loopInfo;
    for (uint8_t i = 0; i < dim; ++i) {
        copy.dimensions[i] = {
            loops.loopSize[i], loops.loopSrcStride[i], loops.loopDstStride[i],
            config.loopLpSize != NdDmaConfig::unsetPad ? uint32_t{config.loopLpSize} : loops.loopLpSize[i],
            config.loopRpSize != NdDmaConfig::unsetPad ? uint32_t{config.loopRpSize} : loops.loopRpSize[i]};
    }
    toprope::abi::execute(copy);
}

// That copy's cache is not modelled: it always reads the newest values.
TOPROPE_INLINE void NdDmaDci() {}

}  // namespace AscendC
