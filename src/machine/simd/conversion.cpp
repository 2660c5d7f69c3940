// Cast, and the arithmetic that ends in a conversion.
#include <algorithm>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/conversion.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats to_whole(Floats value, Rounding mode) {
    switch (mode) {
        case Rounding::Floor: return hn::Floor(value);
        case Rounding::Ceil: return hn::Ceil(value);
        case Rounding::Trunc: return hn::Trunc(value);
        case Rounding::Away: {
            const Floats truncated = hn::Trunc(value);
            const auto goes_out = hn::Ge(hn::Abs(hn::Sub(value, truncated)), real(0.5F));
            return hn::IfThenElse(goes_out, hn::Add(truncated, hn::CopySign(real(1), value)), truncated);
        }
        default: {
            // Adding 2^23 pushes the fraction out, and the CPU rounds that to even.
            const Floats magnitude = hn::Abs(value);
            const Floats rounded = hn::Sub(hn::Add(magnitude, real(0x1p23F)), real(0x1p23F));
            return hn::IfThenElse(hn::Lt(magnitude, real(0x1p23F)), hn::CopySign(rounded, value), value);
        }
    }
}

template <Type kDst>
HWY_INLINE Ints limited(Ints value, bool saturate) {
    return saturate ? hn::Clamp(value, integer(lowest(kDst)), integer(highest(kDst))) : value;
}

// Documented: a NaN gives zero. Without saturation the low bits are kept.
HWY_INLINE Ints to_int32(Floats whole, bool saturate) {
    if (!saturate) {
        const Floats turns = to_whole(hn::Mul(whole, real(0x1p-32F)), Rounding::Even);
        whole = hn::Sub(whole, hn::Mul(turns, real(0x1p32F)));
        whole = hn::IfThenElse(hn::Eq(whole, real(0x1p31F)), real(-0x1p31F), whole);
    }
    const Floats in_range =
        hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(whole), whole), real(-0x1p31F), real(0x1.FFFFFEp30F));
    return hn::IfThenElse(on_ints(hn::Ge(whole, real(0x1p31F))), integer(INT32_MAX), hn::ConvertTo(di, in_range));
}

template <Type kDst, Type kSrc>
HWY_INLINE void store_converted(Floats value, char* out, size_t lane, const Arguments& arguments) {
    const auto mode = static_cast<Rounding>(arguments.mode);
    if constexpr (!is_float(kDst)) {
        store<kDst>(limited<kDst>(to_int32(to_whole(value, mode), arguments.saturate_casts), arguments.saturate_casts),
                    out, lane);
    } else if constexpr (kDst == kSrc) {
        // Documented: -0 comes out as +0. Assumed: so does a negative number that rounds to zero.
        store<kDst>(hn::Add(to_whole(value, mode), real(0)), out, lane, false);
    } else {
        store<kDst>(value, out, lane, arguments.saturate, mode);
    }
}

template <Type kDst, Type kSrc>
HWY_INLINE void store_converted(Ints value, char* out, size_t lane, const Arguments& arguments) {
    const auto mode = static_cast<Rounding>(arguments.mode);
    if constexpr (!is_float(kDst)) {
        store<kDst>(limited<kDst>(value, arguments.saturate_casts), out, lane);
    } else if constexpr (kSrc == Type::I32 && kDst == Type::F16) {
        store<kDst>(hn::Mul(hn::ConvertTo(df, value), broadcast<Type::F16>(arguments.scalar)), out, lane,
                    arguments.saturate);
    } else if constexpr (kSrc == Type::I32) {
        const Floats high = hn::ConvertTo(df, hn::And(value, integer(~0xFF)));
        store<kDst>(sum_rounded(high, hn::ConvertTo(df, hn::And(value, integer(0xFF))), mode), out, lane, false);
    } else {
        store<kDst>(hn::ConvertTo(df, value), out, lane, arguments.saturate, mode);
    }
}

template <Type kDst, Type kSrc>
void cast(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count, const Arguments& given) {
    // Nearly every 16-bit result is stored this way, and with constant settings the loop has no branch.
    if constexpr (kSrc == Type::F32 && (kDst == Type::F16 || kDst == Type::BF16)) {
        if (static_cast<Rounding>(given.mode) <= Rounding::Even && !given.saturate) {
            return for_each_vector<16, 32, 0, 0>(dst, a, nullptr, nullptr, count,
                                                 [](char* out, const char* in, const char*, const char*, size_t lane)
                                                     HWY_ATTR { store<kDst>(load<kSrc>(in, lane), out, lane, false); });
        }
    }
    const Arguments arguments = given;  // a copy, which stores cannot alias
    for_each_vector<abi::bits_of(kDst), abi::bits_of(kSrc), 0, 0>(
        dst, a, nullptr, nullptr, count,
        [&](char* out, const char* in, const char*, const char*, size_t lane)
            HWY_ATTR { store_converted<kDst, kSrc>(load<kSrc>(in, lane), out, lane, arguments); });
}

// Assumed: the arithmetic rounds to the source's type, and the conversion then rounds to even.
template <VectorOp kOp, Type kDst, Type kSrc>
void compute_and_cast(char* dst, const char* a, const char* b, const char* /*c*/, size_t count,
                      const Arguments& given) {
    const Arguments arguments = given;
    for_each_vector<abi::bits_of(kDst), abi::bits_of(kSrc), abi::bits_of(kSrc), 0>(
        dst, a, b, nullptr, count,
        [&](char* out, const char* first, const char* second, const char*, size_t lane) HWY_ATTR {
            const auto x = load<kSrc>(first, lane);
            const auto y = load<kSrc>(second, lane);
            auto result = kOp == VectorOp::MulCast       ? hn::Mul(x, y)
                          : kOp == VectorOp::AddReluCast ? hn::Add(x, y)
                                                         : hn::Sub(x, y);
            if constexpr (kOp != VectorOp::MulCast) result = maximum(result, hn::Zero(hn::DFromV<decltype(result)>()));
            if constexpr (is_float(kSrc)) result = rounded_as<kSrc>(result, false);
            store_converted<kDst, kSrc>(result, out, lane, arguments);
        });
}

void add_dequantize_relu(char* dst, const char* a, const char* b, const char* /*c*/, size_t count,
                         const Arguments& given) {
    const Arguments arguments = given;
    for_each_vector<16, 32, 32, 0>(
        dst, a, b, nullptr, count,
        [&](char* out, const char* first, const char* second, const char*, size_t lane) HWY_ATTR {
            const Bits sum =
                hn::Add(hn::BitCast(du, load<Type::I32>(first, lane)), hn::BitCast(du, load<Type::I32>(second, lane)));
            const Floats scaled =
                hn::Mul(hn::ConvertTo(df, hn::BitCast(di, sum)), broadcast<Type::F16>(arguments.scalar));
            store<Type::F16>(maximum(scaled, real(0)), out, lane, arguments.saturate);
        });
}

// Before AVX-512, CPUs convert 64-bit integers one at a time.
template <class To, class From, To (*kConvert)(From, const Arguments&)>
void cast_each(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count,
               const Arguments& arguments) {
    for (size_t i = 0; i < count; ++i) {
        From from;
        std::memcpy(&from, a + i * sizeof from, sizeof from);
        const To to = kConvert(from, arguments);
        std::memcpy(dst + i * sizeof to, &to, sizeof to);
    }
}

int64_t int32_to_int64(int32_t value, const Arguments& /*arguments*/) { return value; }

int32_t int64_to_int32(int64_t value, const Arguments& arguments) {
    return static_cast<int32_t>(arguments.saturate_casts ? std::clamp<int64_t>(value, INT32_MIN, INT32_MAX) : value);
}

int64_t float_to_int64(float value, const Arguments& arguments) {
    double whole = hn::GetLane(to_whole(real(value), static_cast<Rounding>(arguments.mode)));
    if (!arguments.saturate_casts) whole = std::remainder(whole, 0x1p64);
    if (std::isnan(whole)) return 0;
    if (whole >= 0x1p63) return arguments.saturate_casts ? INT64_MAX : INT64_MIN;
    return static_cast<int64_t>(std::max(whole, -0x1p63));
}

float int64_to_float(int64_t value, const Arguments& arguments) {
    uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
    // Down to 30 bits, the last of which remembers whether anything was lost, the 32-bit rounding can finish the job.
    const int excess = std::max(0, static_cast<int>(std::bit_width(magnitude)) - 30);
    magnitude = (magnitude >> excess) | ((magnitude & ((uint64_t{1} << excess) - 1)) != 0 ? 1 : 0);
    HWY_ALIGN float rounded[kGroup];
    const auto shortened = static_cast<int32_t>(magnitude);
    store_converted<Type::F32, Type::I32>(integer(value < 0 ? -shortened : shortened), reinterpret_cast<char*>(rounded),
                                          0, arguments);
    return std::ldexp(rounded[0], excess);
}

template <VectorOp kOp>
void add_relu_casts(KernelTable& table) {
    table.lane(kOp, Type::I8, Type::F16) = compute_and_cast<kOp, Type::I8, Type::F16>;
    table.lane(kOp, Type::I8, Type::I16) = compute_and_cast<kOp, Type::I8, Type::I16>;
    table.lane(kOp, Type::F16, Type::F32) = compute_and_cast<kOp, Type::F16, Type::F32>;
}

constexpr abi::TypeSet kNarrowTypes = abi::kWords | abi::type_set(Type::I4, Type::I8, Type::U8);

template <Type kSrc>
void add_casts_from(KernelTable& table) {
    for_each_type<kNarrowTypes>([&]<Type kDst>() HWY_ATTR {
        if constexpr (abi::cast_roundings(kSrc, kDst) != 0) table.lane(VectorOp::Cast, kDst, kSrc) = cast<kDst, kSrc>;
    });
}

}  // namespace

void fill_conversions(KernelTable& table) {
    for_each_type<kNarrowTypes>([&]<Type kSrc>() HWY_ATTR { add_casts_from<kSrc>(table); });
    table.lane(VectorOp::Cast, Type::I64, Type::I32) = cast_each<int64_t, int32_t, int32_to_int64>;
    table.lane(VectorOp::Cast, Type::I32, Type::I64) = cast_each<int32_t, int64_t, int64_to_int32>;
    table.lane(VectorOp::Cast, Type::I64, Type::F32) = cast_each<int64_t, float, float_to_int64>;
    table.lane(VectorOp::Cast, Type::F32, Type::I64) = cast_each<float, int64_t, int64_to_float>;
    table.lane(VectorOp::AddDeqRelu, Type::F16, Type::I32) = add_dequantize_relu;
    add_relu_casts<VectorOp::AddReluCast>(table);
    add_relu_casts<VectorOp::SubReluCast>(table);
    table.lane(VectorOp::MulCast, Type::I8, Type::F16) = compute_and_cast<VectorOp::MulCast, Type::I8, Type::F16>;
    table.lane(VectorOp::MulCast, Type::U8, Type::F16) = compute_and_cast<VectorOp::MulCast, Type::U8, Type::F16>;
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {

HWY_EXPORT(fill_conversions);
void add_conversions(KernelTable& table) { HWY_DYNAMIC_DISPATCH(fill_conversions)(table); }

}  // namespace toprope::machine::simd
#endif
