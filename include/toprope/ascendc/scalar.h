// The scalar unit: bit counts, conversions, and its cache.
#pragma once

#include "toprope/abi/utilities.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

template <int bit>
constexpr int64_t GetBitCount(uint64_t value) {
    static_assert(bit == 0 || bit == 1, "a bit is 0 or 1");
    return __builtin_popcountll(bit == 1 ? value : ~value);
}

template <int bit>
constexpr int64_t GetSFFValue(uint64_t value) {
    static_assert(bit == 0 || bit == 1, "a bit is 0 or 1");
    return __builtin_ffsll(static_cast<int64_t>(bit == 1 ? value : ~value)) - 1;
}

constexpr int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <class T, class U, RoundMode mode>
TOPROPE_INLINE U Cast(T value) {
    constexpr bool kToInteger =
        std::is_same_v<U, int32_t> && mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_ROUND;
    static_assert(std::is_same_v<T, float> && (kToInteger || (std::is_same_v<U, half> && mode == RoundMode::CAST_ODD)),
                  "a scalar Cast goes from float to half with CAST_ODD, or to int32_t with CAST_RINT, CAST_FLOOR, "
                  "CAST_CEIL or CAST_ROUND");
    return toprope::from_bits<U>(
        toprope::abi::convert_scalar(value, toprope::type_of<U>(), static_cast<toprope::abi::Rounding>(mode)));
}

template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0>
constexpr bfloat16_t Cast(const T& value) {
    return value;
}

template <class T, std::enable_if_t<std::is_same_v<T, bfloat16_t>, int> = 0>
constexpr float Cast(const T& value) {
    return value;
}

// The earlier names.
template <int bit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<bit>(value);
}

template <int bit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<bit>(value);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

template <class T, class U, RoundMode mode>
TOPROPE_INLINE U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}

// The machine has no cache. To the checker, an access that passes it is one with a flush of its line.
template <class T>
TOPROPE_INLINE T ReadGmByPassDCache(const volatile __gm__ T* address, TOPROPE_SITE) {
    static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes integers");
    using toprope::abi::ScalarAccess;
    const toprope::abi::Ref ref = toprope::raw(address);
    T value;
    toprope::abi::flush_scalar_cache(ref.data, site);
    toprope::abi::execute(ScalarAccess{"ReadGmByPassDCache", site, ref, sizeof value, toprope::abi::Space::Global,
                                       ScalarAccess::Kind::Read, &value});
    toprope::abi::flush_scalar_cache(ref.data, site);
    return value;
}

template <class T>
TOPROPE_INLINE void WriteGmByPassDCache(volatile __gm__ T* address, toprope::Scalar<T> value, TOPROPE_SITE) {
    static_assert(std::is_integral_v<T>, "WriteGmByPassDCache takes integers");
    using toprope::abi::ScalarAccess;
    const toprope::abi::Ref ref = toprope::raw(address);
    toprope::abi::flush_scalar_cache(ref.data, site);
    toprope::abi::execute(ScalarAccess{"WriteGmByPassDCache", site, ref, sizeof value, toprope::abi::Space::Global,
                                       ScalarAccess::Kind::Write, &value});
    toprope::abi::flush_scalar_cache(ref.data, site);
}

// These change only how long a kernel takes. Scalar accesses complete in order here, and UB is never cached.
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <MemDsbT>
TOPROPE_INLINE void DataSyncBarrier() {}

template <class T, CacheLine, DcciDst>
TOPROPE_INLINE void DataCacheCleanAndInvalid(const LocalTensor<T>&) {}

template <class Offset>
TOPROPE_INLINE void DataCachePreload(const GlobalTensor<uint64_t>&, Offset) {}

TOPROPE_INLINE void ICachePreLoad(int64_t) {}
TOPROPE_INLINE int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC
