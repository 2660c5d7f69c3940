// DataCopy, DataCopyPad and the atomic modes of a copy to global memory.
#pragma once

#include "toprope/abi/instruction.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

struct DataCopyParams {
    using Field = toprope::Narrow<uint16_t>;
    constexpr DataCopyParams() = default;
    constexpr DataCopyParams(Field count, Field length, Field sourceGap, Field destinationGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(destinationGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    // The reference has renamed these two, and both names are in use.
    union {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

enum class PaddingMode : uint8_t { Normal, Compact };

struct DataCopyExtParams {
    using Stride = std::conditional_t<toprope::kChip.has_copy_loops, int64_t, uint32_t>;
    using Field = toprope::Narrow<Stride>;
    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(toprope::Narrow<uint16_t> count, toprope::Narrow<uint32_t> length, Field sourceGap,
                                Field destinationGap, uint32_t reserved = 0)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(destinationGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Stride srcStride = 0;
    Stride dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    using Field = toprope::Narrow<uint8_t>;
    constexpr DataCopyPadExtParams() = default;
    template <class Value>
    constexpr DataCopyPadExtParams(bool pad, Field left, Field right, Value value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(static_cast<T>(value)) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};

template <class Pad, class Left, class Right, class T>
DataCopyPadExtParams(Pad, Left, Right, T) -> DataCopyPadExtParams<T>;

// Its paddingValue holds the element's bits.
struct DataCopyPadParams {
    using Field = toprope::Narrow<uint8_t>;
    constexpr DataCopyPadParams() = default;
    constexpr DataCopyPadParams(bool pad, Field left, Field right, uint64_t value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    uint64_t paddingValue = 0;
};

}  // namespace AscendC

namespace toprope {

struct BracedCopyParams : AscendC::DataCopyParams {
    using DataCopyParams::DataCopyParams;
};

template <class T>
TOPROPE_INLINE void copy_count(abi::Route route, const abi::Ref& dst, const abi::Ref& src, uint32_t count, Site site) {
    abi::execute(abi::CopyInstruction{"DataCopy", site, route, abi::CopyInstruction::Form::Count,
                                      static_cast<uint8_t>(sizeof(T)), dst, src, 1, bytes_of<T>(count)});
}

template <class T>
TOPROPE_INLINE void copy_blocks(abi::Route route, const abi::Ref& dst, const abi::Ref& src,
                                const AscendC::DataCopyParams& params, Site site) {
    abi::execute(abi::CopyInstruction{"DataCopy", site, route, abi::CopyInstruction::Form::Blocks,
                                      static_cast<uint8_t>(sizeof(T)), dst, src, params.blockCount, params.blockLen,
                                      params.srcStride, params.dstStride});
}

template <class T, AscendC::PaddingMode kMode = AscendC::PaddingMode::Normal, class Params,
          class Pad = AscendC::DataCopyPadParams>
TOPROPE_INLINE void copy_padded(abi::Route route, const abi::Ref& dst, const abi::Ref& src, const Params& params,
                                Site site, const Pad& pad = {}) {
    static_assert(sizeof(T) <= sizeof(uint64_t), "DataCopyPad takes elements of at most 64 bits");
    constexpr bool kIsCompact = kMode == AscendC::PaddingMode::Compact;
    static_assert(!kIsCompact || kChip.has_copy_loops, "only Ascend950 has PaddingMode::Compact");
    constexpr auto kForm = kIsCompact ? abi::CopyInstruction::Form::Compact : abi::CopyInstruction::Form::Padded;
    abi::execute(abi::CopyInstruction{"DataCopyPad", site, route, kForm, sizeof(T), dst, src, params.blockCount,
                                      params.blockLen, params.srcStride, params.dstStride, pad.leftPadding,
                                      pad.rightPadding, pad.isPad, to_bits(pad.paddingValue)});
}

template <class T>
TOPROPE_INLINE void set_atomic_type(Site site) {
    // As it runs, since shipped operators name other types in branches that they never take.
    if (!abi::contains(abi::kAtomics, type_of<T>())) abi::refuse("an atomic copy takes " TOPROPE_TYPES_Atomics, site);
    abi::write_register(abi::Register::AtomicType, static_cast<uint64_t>(type_of<T>()), site);
}

TOPROPE_INLINE void set_atomic(abi::Combine combine, Site site) {
    abi::write_register(abi::Register::AtomicCombine, static_cast<uint64_t>(combine), site);
}

}  // namespace toprope

namespace AscendC {

#define TOPROPE_DATA_COPY(Dst, Src, route)                                                                           \
    template <class T>                                                                                               \
    TOPROPE_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, TOPROPE_SITE) {               \
        toprope::copy_count<T>(toprope::abi::Route::route, dst.ref(), src.ref(), count, site);                       \
    }                                                                                                                \
    template <class T>                                                                                               \
    TOPROPE_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, TOPROPE_SITE) { \
        toprope::copy_blocks<T>(toprope::abi::Route::route, dst.ref(), src.ref(), params, site);                     \
    }
TOPROPE_DATA_COPY(LocalTensor, GlobalTensor, GlobalToLocal)
TOPROPE_DATA_COPY(GlobalTensor, LocalTensor, LocalToGlobal)
TOPROPE_DATA_COPY(LocalTensor, LocalTensor, LocalToLocal)
#undef TOPROPE_DATA_COPY

template <class T, PaddingMode mode = PaddingMode::Normal>
TOPROPE_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                                const DataCopyPadExtParams<toprope::Scalar<T>>& pad, TOPROPE_SITE) {
    toprope::copy_padded<T, mode>(toprope::abi::Route::GlobalToLocal, dst.ref(), src.ref(), params, site, pad);
}

template <class T, PaddingMode mode = PaddingMode::Normal>
TOPROPE_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                                TOPROPE_SITE) {
    toprope::copy_padded<T, mode>(toprope::abi::Route::LocalToGlobal, dst.ref(), src.ref(), params, site);
}

// The 16-bit forms deduce a structure's type, so that braced lists, which could fill either, choose the wider one.
template <class T, PaddingMode mode = PaddingMode::Normal, class Params,
          std::enable_if_t<std::is_same_v<Params, DataCopyParams>, int> = 0>
TOPROPE_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,
                                const DataCopyPadParams& pad, TOPROPE_SITE) {
    toprope::copy_padded<T, mode>(toprope::abi::Route::GlobalToLocal, dst.ref(), src.ref(), params, site, pad);
}

template <class T, PaddingMode mode = PaddingMode::Normal, class Pad,
          std::enable_if_t<std::is_same_v<Pad, DataCopyPadParams>, int> = 0>
TOPROPE_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                                const toprope::BracedCopyParams& params, const Pad& pad, TOPROPE_SITE) {
    toprope::copy_padded<T, mode>(toprope::abi::Route::GlobalToLocal, dst.ref(), src.ref(), params, site, pad);
}

template <class T, PaddingMode mode = PaddingMode::Normal, class Params,
          std::enable_if_t<std::is_same_v<Params, DataCopyParams>, int> = 0>
TOPROPE_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,
                                TOPROPE_SITE) {
    toprope::copy_padded<T, mode>(toprope::abi::Route::LocalToGlobal, dst.ref(), src.ref(), params, site);
}

template <class T, TPosition = TPosition::MAX>
TOPROPE_INLINE void SetPadValue(T value, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::PadValue, toprope::to_bits(value), site);
}

template <class T>
TOPROPE_INLINE void SetAtomicType(TOPROPE_SITE) {
    toprope::set_atomic_type<T>(site);
}

#define TOPROPE_SET_ATOMIC(name, combine)                          \
    template <class T>                                             \
    TOPROPE_INLINE void name(TOPROPE_SITE) {                       \
        toprope::set_atomic_type<T>(site);                         \
        toprope::set_atomic(toprope::abi::Combine::combine, site); \
    }
TOPROPE_SET_ATOMIC(SetAtomicAdd, Sum)
TOPROPE_SET_ATOMIC(SetAtomicMax, Max)
TOPROPE_SET_ATOMIC(SetAtomicMin, Min)
#undef TOPROPE_SET_ATOMIC

TOPROPE_INLINE void DisableDmaAtomic(TOPROPE_SITE) { toprope::set_atomic(toprope::abi::Combine::None, site); }
TOPROPE_INLINE void SetAtomicNone(TOPROPE_SITE) { DisableDmaAtomic(site); }

}  // namespace AscendC
