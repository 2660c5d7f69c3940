// Loading, storing and rounding. Every type is worked on in 32-bit lanes; narrow floats have their one home here.
// Highway includes this once per instruction set.
#if defined(TOPROPE_SIMD_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPROPE_SIMD_LANES_INL_H
#undef TOPROPE_SIMD_LANES_INL_H
#else
#define TOPROPE_SIMD_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

#include "machine/simd/table.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using abi::Rounding;
using abi::Type;
using abi::VectorOp;

using FloatTag = hn::ScalableTag<float>;
inline constexpr FloatTag df;
inline constexpr hn::Rebind<int32_t, FloatTag> di;
inline constexpr hn::Rebind<uint32_t, FloatTag> du;
inline constexpr size_t kLanes = hn::MaxLanes(df);
// Kernels walk in groups of whole vectors, with at least the eight elements that fill whole bytes in every type.
inline constexpr size_t kGroup = HWY_MAX(kLanes, 8);
using BitForEachInGroup = hwy::UnsignedFromSize<kGroup / 8>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<hn::Rebind<int32_t, FloatTag>>;
using Bits = hn::Vec<hn::Rebind<uint32_t, FloatTag>>;

constexpr bool is_float(Type type) { return type == Type::F16 || type == Type::BF16 || type == Type::F32; }
constexpr bool is_signed(Type type) { return type != Type::U8 && type != Type::U16 && type != Type::U32; }
constexpr int32_t highest(Type type) {
    return static_cast<int32_t>((int64_t{1} << (abi::bits_of(type) - (is_signed(type) ? 1 : 0))) - 1);
}
constexpr int32_t lowest(Type type) { return is_signed(type) ? -highest(type) - 1 : 0; }

HWY_INLINE Floats real(float value) { return hn::Set(df, value); }
HWY_INLINE Ints integer(int32_t value) { return hn::Set(di, value); }
HWY_INLINE Ints bits_in(Floats value) { return hn::BitCast(di, value); }
HWY_INLINE Floats from_bits(Ints bits) { return hn::BitCast(df, bits); }
HWY_INLINE auto on_ints(hn::Mask<FloatTag> mask) { return hn::RebindMask(di, mask); }
HWY_INLINE Ints one_if(hn::Mask<decltype(di)> mask) { return hn::IfThenElseZero(mask, integer(1)); }

template <class T>
HWY_INLINE Ints load_widened(const char* data) {
    return hn::PromoteTo(di, hn::LoadU(hn::Rebind<T, FloatTag>(), reinterpret_cast<const T*>(data)));
}

// Keeps the low bits of each lane.
template <class Unsigned>
HWY_INLINE void store_low_bits(Ints value, char* data) {
    const hn::Rebind<Unsigned, FloatTag> narrow;
    hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(du, value)), narrow, reinterpret_cast<Unsigned*>(data));
}

HWY_INLINE Floats widen_half(Ints half) {
    const Ints sign = hn::ShiftLeft<16>(hn::And(half, integer(0x8000)));
    const Ints magnitude = hn::And(half, integer(0x7FFF));
    const Ints subnormal = bits_in(hn::Mul(hn::ConvertTo(df, magnitude), real(0x1p-24F)));
    const Ints normal = hn::Add(hn::ShiftLeft<13>(magnitude), integer(112 << 23));
    const Ints quiet = hn::IfThenElseZero(hn::Gt(magnitude, integer(0x7C00)), integer(0x400000));
    const Ints special = hn::Or(hn::Or(normal, integer(0x7F800000)), quiet);
    const Ints finite = hn::IfThenElse(hn::Lt(magnitude, integer(0x400)), subnormal, normal);
    return from_bits(hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, integer(0x7C00)), finite, special)));
}

// The magnitude `kept` has lost `dropped`, of which `half` would be a tie.
HWY_INLINE Ints round_magnitude(Ints kept, Ints dropped, Ints half, Ints original, Rounding mode) {
    const auto inexact = hn::Gt(dropped, integer(0));
    const auto negative = hn::Lt(original, integer(0));
    switch (mode) {
        case Rounding::Floor: return hn::Add(kept, one_if(hn::And(inexact, negative)));
        case Rounding::Ceil: return hn::Add(kept, one_if(hn::AndNot(negative, inexact)));
        case Rounding::Away: return hn::Add(kept, one_if(hn::Not(hn::Lt(dropped, half))));
        case Rounding::Trunc: return kept;
        case Rounding::Odd: return hn::Or(kept, one_if(inexact));
        default: return hn::Add(kept, one_if(hn::Gt(hn::Add(dropped, hn::And(kept, integer(1))), half)));
    }
}

HWY_INLINE Ints narrow_to_half(Floats value, Rounding mode) {
    const Ints bits = bits_in(value);
    const Ints magnitude = hn::And(bits, integer(0x7FFFFFFF));
    // Whatever is finite and too large rounds as a number just under 65536 does.
    const Ints limited = hn::Min(magnitude, integer(0x477FFFFF));
    const Ints exponent = hn::ShiftRight<23>(limited);
    const auto is_normal = hn::Gt(exponent, integer(112));
    const Ints significand = hn::Or(hn::And(limited, integer(0x7FFFFF)),
                                    hn::IfThenElseZero(hn::Gt(exponent, integer(0)), integer(0x800000)));
    const Bits aligned = hn::BitCast(du, hn::IfThenElse(is_normal, hn::Sub(limited, integer(112 << 23)), significand));
    const Bits shift = hn::BitCast(du, hn::Clamp(hn::Sub(integer(126), exponent), integer(13), integer(25)));
    const Bits unit = hn::Shl(hn::Set(du, 1), shift);
    const Ints rounded = round_magnitude(hn::BitCast(di, hn::Shr(aligned, shift)),
                                         hn::BitCast(di, hn::And(aligned, hn::Sub(unit, hn::Set(du, 1)))),
                                         hn::BitCast(di, hn::ShiftRight<1>(unit)), bits, mode);
    const Ints payload = hn::Or(hn::And(hn::ShiftRight<13>(magnitude), integer(0x3FF)), integer(0x200));
    const Ints special = hn::Or(integer(0x7C00), hn::IfThenElseZero(hn::Gt(magnitude, integer(0x7F800000)), payload));
    const Ints sign = hn::And(hn::ShiftRight<16>(bits), integer(0x8000));
    return hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, integer(0x7F800000)), rounded, special));
}

HWY_INLINE Ints narrow_to_bfloat(Floats value, Rounding mode) {
    const Ints bits = bits_in(value);
    const Ints upper = hn::ShiftRight<16>(bits);
    const Bits bias = hn::BitCast(du, hn::Add(hn::And(upper, integer(1)), integer(0x7FFF)));
    const Ints rounded = mode <= Rounding::Even
                             ? hn::BitCast(di, hn::ShiftRight<16>(hn::Add(hn::BitCast(du, bits), bias)))
                             : round_magnitude(upper, hn::And(bits, integer(0xFFFF)), integer(0x8000), bits, mode);
    return hn::IfThenElse(on_ints(hn::IsNaN(value)), hn::Or(upper, integer(0x40)), rounded);
}

// Documented: saturation turns an infinity into the largest number, and a NaN into zero.
template <Type kType>
HWY_INLINE Floats saturated(Floats value) {
    constexpr float kLargest = kType == Type::F16 ? 65504.0F : 0x1.FEp127F;
    return hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(value), value), real(-kLargest), real(kLargest));
}

// Lanes `lane` and up of a group: Floats for a float type, otherwise Ints.
template <Type kType>
HWY_INLINE auto load(const char* group, size_t lane) {
    const char* const data = group + lane * abi::bits_of(kType) / 8;
    if constexpr (kType == Type::F32) {
        return hn::LoadU(df, reinterpret_cast<const float*>(data));
    } else if constexpr (kType == Type::F16) {
#if HWY_TARGET <= HWY_AVX2
        return hn::PromoteTo(
            df, hn::LoadU(hn::Rebind<hwy::float16_t, FloatTag>(), reinterpret_cast<const hwy::float16_t*>(data)));
#else
        // Highway's own conversion mishandles infinities and NaNs where the CPU has no instruction for it.
        return widen_half(load_widened<uint16_t>(data));
#endif
    } else if constexpr (kType == Type::BF16) {
        return from_bits(hn::ShiftLeft<16>(load_widened<uint16_t>(data)));
    } else if constexpr (kType == Type::I4) {
        uint32_t words[kGroup / 8];
        std::memcpy(words, group, sizeof words);
        const Bits nibbles =
            hn::IfThenElse(hn::FirstN(du, 8), hn::Set(du, words[0]), hn::Set(du, words[kGroup / 8 - 1]));
        const Bits place = hn::And(hn::Iota(du, static_cast<uint32_t>(lane)), hn::Set(du, 7));
        return hn::ShiftRight<28>(hn::BitCast(di, hn::Shl(nibbles, hn::Sub(hn::Set(du, 28), hn::ShiftLeft<2>(place)))));
    } else if constexpr (abi::bits_of(kType) == 8) {
        return load_widened<std::conditional_t<is_signed(kType), int8_t, uint8_t>>(data);
    } else if constexpr (abi::bits_of(kType) == 16) {
        return load_widened<std::conditional_t<is_signed(kType), int16_t, uint16_t>>(data);
    } else {
        return hn::LoadU(di, reinterpret_cast<const int32_t*>(data));
    }
}

template <Type kType>
HWY_INLINE void store(Ints value, char* group, size_t lane) {
    char* const data = group + lane * abi::bits_of(kType) / 8;
    if constexpr (kType == Type::I4) {
        HWY_ALIGN int32_t lanes[kLanes];
        hn::Store(value, di, lanes);
        for (size_t i = 0; i < kLanes; ++i) {
            char& byte = group[(lane + i) / 2];
            byte = static_cast<char>((lane + i) % 2 == 0 ? lanes[i] & 0xF : byte | lanes[i] << 4);
        }
    } else if constexpr (abi::bits_of(kType) == 8) {
        store_low_bits<uint8_t>(value, data);
    } else if constexpr (abi::bits_of(kType) == 16) {
        store_low_bits<uint16_t>(value, data);
    } else {
        hn::StoreU(value, di, reinterpret_cast<int32_t*>(data));
    }
}

template <Type kType>
HWY_INLINE void store(Floats value, char* group, size_t lane, bool saturate, Rounding mode = Rounding::Even) {
    char* const data = group + lane * abi::bits_of(kType) / 8;
    if constexpr (kType == Type::F32) {
        hn::StoreU(value, df, reinterpret_cast<float*>(data));
    } else {
        if (saturate) value = saturated<kType>(value);
#if HWY_TARGET <= HWY_AVX2
        if (kType == Type::F16 && mode <= Rounding::Even) {
            const hn::Rebind<hwy::float16_t, FloatTag> halves;
            hn::StoreU(hn::DemoteTo(halves, value), halves, reinterpret_cast<hwy::float16_t*>(data));
            return;
        }
#endif
        store_low_bits<uint16_t>(kType == Type::F16 ? narrow_to_half(value, mode) : narrow_to_bfloat(value, mode),
                                 data);
    }
}

// The value that storing and loading would give.
template <Type kType>
HWY_INLINE Floats rounded_as(Floats value, bool saturate) {
    HWY_ALIGN char held[kGroup * sizeof(float)];
    store<kType>(value, held, 0, saturate);
    return load<kType>(held, 0);
}

// The scalar operand, in every lane.
template <Type kType>
HWY_INLINE auto broadcast(uint64_t scalar) {
    constexpr size_t kBytes = abi::bits_of(kType) / 8;
    HWY_ALIGN char group[kGroup * kBytes];
    for (size_t i = 0; i < kGroup; ++i) std::memcpy(group + i * kBytes, &scalar, kBytes);
    return load<kType>(group, 0);
}

// Only a product that a float cannot hold needs true fusion, which some CPUs must do in software.
template <bool kIsExact = false>
HWY_INLINE Floats fused(Floats a, Floats b, Floats sum) {
    if constexpr (HWY_NATIVE_FMA || kIsExact) {
        return hn::MulAdd(a, b, sum);
    } else {
        HWY_ALIGN float lanes[3][kLanes];
        hn::Store(a, df, lanes[0]);
        hn::Store(b, df, lanes[1]);
        hn::Store(sum, df, lanes[2]);
        for (size_t i = 0; i < kLanes; ++i) lanes[2][i] = __builtin_fmaf(lanes[0][i], lanes[1][i], lanes[2][i]);
        return hn::Load(df, lanes[2]);
    }
}

// Documented: a NaN wins, and +0 is above -0.
HWY_INLINE Floats maximum(Floats a, Floats b) {
    const Floats ordered = hn::IfThenElse(hn::Eq(a, b), hn::And(a, b), hn::IfThenElse(hn::Gt(a, b), a, b));
    return hn::IfThenElse(hn::IsNaN(a), a, ordered);
}

HWY_INLINE Floats minimum(Floats a, Floats b) {
    const Floats ordered = hn::IfThenElse(hn::Eq(a, b), hn::Or(a, b), hn::IfThenElse(hn::Lt(a, b), a, b));
    return hn::IfThenElse(hn::IsNaN(a), a, ordered);
}

HWY_INLINE Ints maximum(Ints a, Ints b) { return hn::Max(a, b); }
HWY_INLINE Ints minimum(Ints a, Ints b) { return hn::Min(a, b); }

// Rounds `large` + `small` as `mode` says. Both are exact, and their sum is finite or the result is the plain sum.
HWY_INLINE Floats sum_rounded(Floats large, Floats small, Rounding mode) {
    const Floats sum = hn::Add(large, small);
    if (mode <= Rounding::Even) return sum;
    const Floats seen = hn::Sub(sum, large);
    const Floats error = hn::Add(hn::Sub(large, hn::Sub(sum, seen)), hn::Sub(small, seen));
    const auto inexact = on_ints(hn::Gt(hn::Abs(error), real(0)));
    const auto overshot = hn::And(inexact, hn::Lt(hn::Xor(bits_in(error), bits_in(sum)), integer(0)));
    // Toward zero first; then say whether what is left is below a tie (1), a tie (2) or above one (3).
    const Ints kept = hn::Sub(bits_in(sum), one_if(overshot));
    const Floats step = hn::Abs(hn::Sub(from_bits(hn::Add(kept, integer(1))), from_bits(kept)));
    const auto tie = on_ints(hn::Eq(hn::Abs(hn::Add(error, error)), step));
    const Ints dropped =
        hn::IfThenElseZero(inexact, hn::IfThenElse(tie, integer(2), hn::IfThenElse(overshot, integer(3), integer(1))));
    return from_bits(round_magnitude(kept, dropped, integer(2), bits_in(sum), mode));
}

// Copies the first `count` elements of a group. A padded copy gets zeros for the others.
template <size_t kBits, bool kPads>
HWY_INLINE void copy_part_of_group(char* to, const char* from, size_t count) {
    constexpr size_t kGroupBytes = kGroup * kBits / 8;
    const size_t bytes = (count * kBits + 7) / 8;
#if HWY_TARGET == HWY_AVX3
    const hn::ScalableTag<uint8_t> db;
    for (size_t at = 0; at < kGroupBytes; at += hn::Lanes(db)) {
        const auto kept = hn::FirstN(db, bytes > at ? bytes - at : 0);
        const auto part = hn::MaskedLoad(kept, db, reinterpret_cast<const uint8_t*>(from + at));
        if constexpr (kPads)
            hn::StoreU(part, db, reinterpret_cast<uint8_t*>(to + at));
        else
            hn::BlendedStore(part, kept, db, reinterpret_cast<uint8_t*>(to + at));
    }
#else
    if constexpr (kPads) std::memset(to, 0, kGroupBytes);
    if constexpr (kBits != 0) std::memcpy(to, from, bytes);
#endif
}

// Calls body(dst, a, b, c, lane) for each vector, with pointers to its group. Widths are in bits; 0 is an absent
// operand. The last, partial group goes through padded copies, so that nothing past `count` is read or written.
template <size_t kDst, size_t kA, size_t kB, size_t kC, class Body>
HWY_INLINE void for_each_vector(char* dst, const char* a, const char* b, const char* c, size_t count, Body body) {
    const size_t eights = count / kGroup * (kGroup / 8);  // eight elements have as many bytes as one has bits
#pragma GCC unroll 4
    for (size_t at = 0; at < eights; at += kGroup / 8) {
        for (size_t lane = 0; lane < kGroup; lane += kLanes)
            body(dst + at * kDst, a + at * kA, b + at * kB, c + at * kC, lane);
    }
    const size_t rest = count % kGroup;
    if (rest == 0) return;
    HWY_ALIGN char padded[4][kGroup * sizeof(uint64_t)];
    copy_part_of_group<kA, true>(padded[1], a + eights * kA, rest);
    copy_part_of_group<kB, true>(padded[2], b + eights * kB, rest);
    copy_part_of_group<kC, true>(padded[3], c + eights * kC, rest);
    for (size_t lane = 0; lane < kGroup; lane += kLanes) body(padded[0], padded[1], padded[2], padded[3], lane);
    copy_part_of_group<kDst, false>(dst + eights * kDst, padded[0], rest);
}

// Calls visit.template operator()<type>() for each type in the set.
template <abi::TypeSet kTypes, unsigned kFrom = 0, class Visit>
void for_each_type(Visit visit) {
    if constexpr ((kTypes >> kFrom) != 0) {
        if constexpr (((kTypes >> kFrom) & 1U) != 0) visit.template operator()<static_cast<Type>(kFrom)>();
        for_each_type<kTypes, kFrom + 1>(visit);
    }
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
