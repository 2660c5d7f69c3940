// Lane-by-lane arithmetic, atomic combination and reduction trees.
#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"
#include "machine/simd/transcendental-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

using enum VectorOp;

// `estimate` is the result computed in float. It is far from the wrapped one exactly when that overflowed.
template <Type kType>
HWY_INLINE Ints wrapped_or_clamped(Bits result, Floats estimate, bool saturate) {
    const Ints wrapped = hn::BitCast(di, result);
    if (!saturate) return abi::bits_of(kType) == 16 ? hn::ShiftRight<16>(hn::ShiftLeft<16>(wrapped)) : wrapped;
    if constexpr (abi::bits_of(kType) < 32) return hn::Clamp(wrapped, integer(lowest(kType)), integer(highest(kType)));
    const auto overflowed = hn::Gt(hn::Abs(hn::Sub(estimate, hn::ConvertTo(df, wrapped))), real(0x1p30F));
    const Ints limit = hn::IfThenElse(on_ints(hn::Lt(estimate, real(0))), integer(INT32_MIN), integer(INT32_MAX));
    return hn::IfThenElse(on_ints(overflowed), limit, wrapped);
}

// Documented: a signed number keeps its sign bit, and loses the bits below it.
template <Type kType>
HWY_INLINE Ints shift_left(Ints value, int count) {
    const Ints shifted = count >= 32 ? integer(0) : hn::BitCast(di, hn::ShiftLeftSame(hn::BitCast(du, value), count));
    if constexpr (!is_signed(kType))
        return shifted;
    else
        return hn::Or(hn::And(shifted, integer(highest(kType))), hn::And(value, integer(lowest(kType))));
}

// Rounding adds the last bit that is shifted out.
template <Type kType>
HWY_INLINE Ints shift_right(Ints value, int count, bool rounds) {
    if constexpr (!is_signed(kType))
        return count >= 32 ? integer(0) : hn::BitCast(di, hn::ShiftRightSame(hn::BitCast(du, value), count));
    const Ints shifted = hn::ShiftRightSame(value, std::min(count, 31));
    return rounds && count != 0 ? hn::Add(shifted, hn::And(hn::ShiftRightSame(value, count - 1), integer(1))) : shifted;
}

// The rows' formulas, with the words that they use for results of one type.
template <Type kType>
struct Formulas {
    const Arguments& arguments;

    template <VectorOp kOp, class Values>
    HWY_INLINE Values apply(Values a, [[maybe_unused]] Values b, [[maybe_unused]] Values old) const {
#define TOPROPE_FORMULA(name, types, formula) \
    if constexpr (kOp == name) return formula;
        TOPROPE_REGULAR_OPS(TOPROPE_FORMULA)
#undef TOPROPE_FORMULA
        if constexpr (kOp == Axpy || kOp == MulAddDst) return multiply_add(a, b, old);
    }

    HWY_INLINE Floats sum(Floats a, Floats b) const { return hn::Add(a, b); }
    HWY_INLINE Floats difference(Floats a, Floats b) const { return hn::Sub(a, b); }
    HWY_INLINE Floats product(Floats a, Floats b) const { return hn::Mul(a, b); }
    HWY_INLINE Floats rectified(Floats a) const { return maximum(a, real(0)); }
    // Documented for LeakyRelu: -0 counts as negative.
    HWY_INLINE auto has_sign(Floats a) const { return hn::RebindMask(df, hn::Lt(bits_in(a), integer(0))); }
    // Documented: the product overflows or saturates in the result's type before the sum. Assumed: it is rounded there
    // too.
    HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats c) const {
        return hn::Add(rounded_as<kType>(hn::Mul(a, b), arguments.saturate), c);
    }

#define TOPROPE_ON_INTEGERS(name, Operation)                                                        \
    HWY_INLINE Ints name(Ints a, Ints b) const {                                                    \
        return wrapped_or_clamped<kType>(hn::Operation(hn::BitCast(du, a), hn::BitCast(du, b)),     \
                                         hn::Operation(hn::ConvertTo(df, a), hn::ConvertTo(df, b)), \
                                         arguments.saturate);                                       \
    }
    TOPROPE_ON_INTEGERS(sum, Add)
    TOPROPE_ON_INTEGERS(difference, Sub)
    TOPROPE_ON_INTEGERS(product, Mul)
#undef TOPROPE_ON_INTEGERS
    HWY_INLINE Ints rectified(Ints a) const { return hn::Max(a, integer(0)); }
    HWY_INLINE Ints shifted_left(Ints a) const { return shift_left<kType>(a, static_cast<int>(arguments.scalar)); }
    HWY_INLINE Ints shifted_right(Ints a) const {
        return shift_right<kType>(a, static_cast<int>(arguments.scalar), arguments.mode != 0);
    }
};

// The function's value at the middle of the input's interval, rounded to 8 fraction bits. These are the estimates that
// the Arm architecture defines as FRECPE and FRSQRTE. Measured by others for Reciprocal on a 910B and a 310B; the
// reference's sample output shows it for Rsqrt.
template <VectorOp kOp>
HWY_INLINE Floats estimate_of(Floats a) {
    constexpr int32_t kHalfInterval = kOp == Reciprocal ? 0x4000 : 0x8000;
    const Floats size = hn::Abs(a);
    // Scaling keeps subnormal numbers out of the steps between.
    const Floats scale = hn::IfThenElse(hn::Lt(size, real(0x1p-100F)), real(0x1p64F),
                                        hn::IfThenElse(hn::Gt(size, real(0x1p100F)), real(0x1p-64F), real(1)));
    const Ints interval = hn::And(bits_in(hn::Mul(a, scale)), integer(-2 * kHalfInterval));
    const auto is_ordinary = hn::And(hn::Gt(size, real(0)), hn::Lt(size, real(INFINITY)));
    const Floats middle = hn::IfThenElse(is_ordinary, from_bits(hn::Or(interval, integer(kHalfInterval))), a);
    const Floats value = hn::Div(real(1), kOp == Reciprocal ? middle : hn::Sqrt(middle));
    const Floats rounded = from_bits(hn::And(hn::Add(bits_in(value), integer(0x4000)), integer(-0x8000)));
    return hn::Mul(hn::IfThenElse(hn::Eq(value, value), rounded, value), kOp == Reciprocal ? scale : hn::Sqrt(scale));
}

template <VectorOp kOp, Type kType>
void estimates(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count, const Arguments& given) {
    const bool saturate = given.saturate;
    for_each_vector<abi::bits_of(kType), abi::bits_of(kType), 0, 0>(
        dst, a, nullptr, nullptr, count,
        [&](char* out, const char* in, const char*, const char*, size_t lane)
            HWY_ATTR { store<kType>(estimate_of<kOp>(load<kType>(in, lane)), out, lane, saturate); });
}

template <VectorOp kOp, Type kDst, Type kSrc, bool kSecondTensor>
void lanewise(char* dst, const char* a, const char* b, const char* c, size_t count, const Arguments& given) {
    constexpr bool kReadsDst = abi::reads_destination(kOp);
    constexpr size_t kDstBits = abi::bits_of(kDst);
    constexpr size_t kSrcBits = abi::bits_of(kSrc);
    const Arguments arguments = given;  // a copy, which stores cannot alias
    const auto scalar = kSecondTensor ? decltype(load<kSrc>(a, 0))() : broadcast<kSrc>(arguments.scalar);
    for_each_vector<kDstBits, kSrcBits, kSecondTensor ? kSrcBits : 0, kReadsDst ? kDstBits : 0>(
        dst, a, b, c, count,
        [&](char* out, const char* first, const char* second, const char* old, size_t lane) HWY_ATTR {
            const auto x = load<kSrc>(first, lane);
            const auto result = Formulas<kDst>{arguments}.template apply<kOp>(
                x, kSecondTensor ? load<kSrc>(second, lane) : scalar, kReadsDst ? load<kDst>(old, lane) : x);
            if constexpr (is_float(kDst))
                store<kDst>(result, out, lane, arguments.saturate);
            else
                store<kDst>(result, out, lane);
        });
}

template <VectorOp kOp, Type kType>
void tree_level(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count, const Arguments& given) {
    const Arguments arguments = given;
    for_each_vector<32, 64, 0, 0>(
        dst, a, nullptr, nullptr, count,
        [&](char* out, const char* pairs, const char*, const char*, size_t lane) HWY_ATTR {
            Floats even;
            Floats odd;
            hn::LoadInterleaved2(df, reinterpret_cast<const float*>(pairs) + 2 * lane, even, odd);
            const Floats result = Formulas<kType>{arguments}.template apply<kOp>(even, odd, even);
            store<Type::F32>(kOp == Add ? rounded_as<kType>(result, arguments.saturate) : result, out, lane, false);
        });
}

template <VectorOp kOp, abi::TypeSet kTypes, bool kSecondTensor>
void add_row(KernelTable& table) {
    for_each_type<kTypes>([&]<Type kType>()
                              HWY_ATTR { table.lane(kOp, kType, kType) = lanewise<kOp, kType, kType, kSecondTensor>; });
}

template <abi::Combine kCombine, VectorOp kOp>
void add_combination(KernelTable& table) {
    for_each_type<abi::kAtomics>([&]<Type kType>()
                                     HWY_ATTR { table.atomic(kCombine, kType) = lanewise<kOp, kType, kType, true>; });
    for_each_type<abi::kFloats>([&]<Type kType>() HWY_ATTR { table.tree(kCombine, kType) = tree_level<kOp, kType>; });
}

}  // namespace

void fill_arithmetic(KernelTable& table) {
#define TOPROPE_ONE_TENSOR(name, types, formula) add_row<name, abi::k##types, false>(table);
#define TOPROPE_TWO_TENSORS(name, types, formula) add_row<name, abi::k##types, true>(table);
    TOPROPE_UNARY_OPS(TOPROPE_ONE_TENSOR)
    TOPROPE_SCALAR_OPS(TOPROPE_ONE_TENSOR)
    TOPROPE_BINARY_OPS(TOPROPE_TWO_TENSORS)
#undef TOPROPE_ONE_TENSOR
#undef TOPROPE_TWO_TENSORS
    add_row<Axpy, abi::kFloats, false>(table);
    add_row<MulAddDst, abi::kFloats, true>(table);
    table.lane(Axpy, Type::F32, Type::F16) = lanewise<Axpy, Type::F32, Type::F16, false>;
    table.lane(MulAddDst, Type::F32, Type::F16) = lanewise<MulAddDst, Type::F32, Type::F16, true>;
    for_each_type<abi::kFloats>([&]<Type kType>() HWY_ATTR {
        table.estimate(Reciprocal, kType) = estimates<Reciprocal, kType>;
        table.estimate(Rsqrt, kType) = estimates<Rsqrt, kType>;
    });
    add_combination<abi::Combine::Sum, Add>(table);
    add_combination<abi::Combine::Max, Max>(table);
    add_combination<abi::Combine::Min, Min>(table);
    table.target = hwy::TargetName(HWY_TARGET);
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {

HWY_EXPORT(fill_arithmetic);
void add_arithmetic(KernelTable& table) { HWY_DYNAMIC_DISPATCH(fill_arithmetic)(table); }

}  // namespace toprope::machine::simd
#endif
