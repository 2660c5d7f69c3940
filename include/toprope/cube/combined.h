// The cube calls of Ascend310P, whose results leave L0C through the vector unit.
#pragma once

#include "toprope/ascendc/basic.h"

namespace AscendC {

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
    constexpr DataCopyEnhancedParams(BlockMode mode = BlockMode::BLOCK_MODE_NORMAL, DeqScale scale = DeqScale::DEQ_NONE,
                                     uint64_t value = 0, uint8_t storeMode = 0, bool relu = false, uint8_t pad = 0,
                                     uint64_t padding = 0)
        : blockMode(mode),
          deqScale(scale),
          deqValue(value),
          sidStoreMode(storeMode),
          isRelu(relu),
          padMode(pad),
          padValue(padding) {}

    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    uint8_t padMode = 0;
    uint64_t padValue = 0;
    uint64_t deqTensorAddr = 0;
};

}  // namespace AscendC

namespace toprope::abi {

struct ResultCopy {
    HighLevelCall call;
    AnyTensor dst;
    AnyTensor src;
    AscendC::DataCopyParams blocks;
    AscendC::DataCopyEnhancedParams enhanced;
};
TOPROPE_API void copy_results(const ResultCopy& copy);
// Each 16 elements of `src` become every row of a fractal. `enhanced` is not used.
TOPROPE_API void broadcast_to_results(const ResultCopy& copy);

}  // namespace toprope::abi

namespace AscendC {

template <class T, class U>
TOPROPE_INLINE void BroadCastVecToMM(const LocalTensor<T>& dst, const LocalTensor<U>& src, int32_t blockCount,
                                     uint8_t blockLen, uint8_t srcGap, uint8_t dstGap, TOPROPE_SITE) {
    static_assert(!toprope::kChip.has_fixpipe || sizeof(T) == 0,
                  "BroadCastVecToMM exists only on Ascend310P; give Mmad a bias");
    static_assert(std::is_same_v<T, U>, "BroadCastVecToMM does not convert");
    static_assert(!std::is_same_v<T, half>, "BroadCastVecToMM to half results in L0C is not implemented yet");
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, int32_t> || std::is_same_v<T, half>,
                  "BroadCastVecToMM takes half, int32_t or float");
    const auto bursts = static_cast<uint16_t>(blockCount >= 0 && blockCount <= UINT8_MAX ? blockCount : 0);
    toprope::abi::broadcast_to_results({{"BroadCastVecToMM", site},
                                        toprope::any(dst),
                                        toprope::any(src),
                                        DataCopyParams{bursts, blockLen, srcGap, dstGap},
                                        {}});
}

// Documented: on other paths and chips the last argument has no effect.
template <class T, class U>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                             const DataCopyEnhancedParams& enhanced, TOPROPE_SITE) {
    if (!toprope::kChip.has_fixpipe && src.GetPosition() == static_cast<int32_t>(TPosition::CO1)) {
        toprope::abi::copy_results({{"DataCopy", site}, toprope::any(dst), toprope::any(src), params, enhanced});
    } else if constexpr (std::is_same_v<T, U>) {
        DataCopy(dst, src, params, site);
    } else {
        toprope::abi::refuse("DataCopy with DataCopyEnhancedParams converts only from CO1 on Ascend310P", site);
    }
}

template <class T>
TOPROPE_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                             const DataCopyEnhancedParams& /*enhanced*/, TOPROPE_SITE) {
    DataCopy(dst, src, params, site);
}

template <class T>
TOPROPE_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                             const DataCopyEnhancedParams& /*enhanced*/, TOPROPE_SITE) {
    DataCopy(dst, src, params, site);
}

}  // namespace AscendC
