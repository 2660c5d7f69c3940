// Helpers and constants that the reference does not list. Assumed: their meanings come from their published uses.
#pragma once

#include "toprope/ascendc/layout.h"
#include "toprope/ascendc/scalar.h"
#include "toprope/language/spellings.h"
#include "toprope/operator/type_lists.h"

namespace toprope {

// Many programs have a CeilDiv of their own. Ours takes these, so that theirs is the better match wherever it fits.
template <class T>
struct IntegerOf {
    template <class Given, std::enable_if_t<std::is_same_v<decltype(+Given()), T>, int> = 0>
    constexpr IntegerOf(Given given) : value(given) {}

    T value;
};

template <class T>
struct IntegerAs {
    template <class Given, std::enable_if_t<std::is_integral_v<decltype(+Given())>, int> = 0>
    constexpr IntegerAs(Given given) : value(static_cast<T>(given)) {}

    T value;
};

template <class T>
struct Named {
    using Type = IntegerAs<T>;
};

// In a namespace of their own, so that a program may define the same names in AscendC.
namespace unlisted {

// A zero divisor gives zero.
template <class T>
constexpr T CeilDiv(typename Named<T>::Type number, typename Named<T>::Type unit) {
    return unit.value == 0 ? 0 : (number.value + unit.value - 1) / unit.value;
}

template <class T>
constexpr T CeilAlign(typename Named<T>::Type number, typename Named<T>::Type unit) {
    return CeilDiv<T>(number, unit) * unit.value;
}

// The result has the first argument's type.
#define TOPROPE_ROUNDING_UP(T)                                                                                 \
    constexpr T CeilDiv(IntegerOf<T> number, IntegerAs<T> unit) { return CeilDiv<T>(number.value, unit); }     \
    constexpr T CeilAlign(IntegerOf<T> number, IntegerAs<T> unit) { return CeilAlign<T>(number.value, unit); } \
    constexpr T Align(IntegerOf<T> number, IntegerAs<T> unit) { return CeilAlign<T>(number.value, unit); }
TOPROPE_ROUNDING_UP(int32_t)
TOPROPE_ROUNDING_UP(uint32_t)
TOPROPE_ROUNDING_UP(int64_t)
TOPROPE_ROUNDING_UP(uint64_t)
#undef TOPROPE_ROUNDING_UP

template <class T>
struct SizeOfBits : std::integral_constant<uint32_t, bytes_of<T>(8)> {};

template <class T>
constexpr int32_t AuxGetC0Size() {
    return static_cast<int32_t>(elements_in<T>(abi::kBlockBytes));
}

template <class A, class B>
inline constexpr bool IsSameTypeV = std::is_same_v<A, B>;
template <class T, class... Candidates>
inline constexpr bool IsTypeOneOfV = AscendC::Std::is_one_of_v<T, Candidates...>;
template <class T>
inline constexpr bool is_tensorTrait_v = AscendC::is_tensorTrait<T>::value;

inline constexpr uint32_t ONE_BLOCK_SIZE = abi::kBlockBytes;
inline constexpr uint32_t TOTAL_L1_SIZE = kChip.l1_bytes;
inline constexpr uint32_t TOTAL_L0A_SIZE = kChip.l0a_bytes;
inline constexpr uint32_t TOTAL_L0B_SIZE = kChip.l0b_bytes;
inline constexpr uint32_t TOTAL_L0C_SIZE = kChip.l0c_bytes;
inline constexpr uint16_t DEFAULT_DATA_COPY_NBURST = 1;
inline constexpr uint16_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr uint64_t FULL_MASK = UINT64_MAX;
inline constexpr int8_t INVALID_TEVENTID = -1;

// The bits of floats.
inline constexpr uint32_t F32_INF = 0x7F800000;
inline constexpr uint32_t F32_NEG_INF = 0xFF800000;

// The cross-core flags of SyncAll.
inline constexpr uint16_t SYNC_AIC_FLAG = 11;
inline constexpr uint16_t SYNC_AIV_FLAG = 12;
inline constexpr uint16_t SYNC_AIC_AIV_FLAG = 13;
inline constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

using TrueType = std::true_type;
using FalseType = std::false_type;

// In an operator's kernel these are macros.
#if TOPROPE_DECLARES(Registers) && !defined(DT_FLOAT)
#define TOPROPE_ROW(name, number, ...) inline constexpr uint32_t DT_##name = number;
TOPROPE_DATA_TYPES(TOPROPE_ROW)
#undef TOPROPE_ROW
#endif

}  // namespace unlisted
}  // namespace toprope

namespace AscendC {
using namespace toprope::unlisted;
}  // namespace AscendC

// A library defines one variable of this type, by which the chip's runtime finds the addresses that go past L2.
struct OpSystemRunCfg {
    uint64_t l2Cacheoffset;
};

#define PRELOAD(units) ::AscendC::ICachePreLoad(units)
