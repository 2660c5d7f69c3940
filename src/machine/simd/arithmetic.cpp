// Lane-by-lane arithmetic, atomic combination and reduction trees.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"
#include "machine/simd/transcendental-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

using enum VectorOp;

// Documented: the product overflows or saturates in the result's type before the sum. Assumed: it is rounded there too.
template <Type kResult>
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats c, bool saturate) {
    return hn::Add(rounded_as<kResult>(hn::Mul(a, b), saturate), c);
}

// `b` is the second tensor or the scalar, and `old` is what the destination held.
template <VectorOp kOp, Type kType>
HWY_INLINE Floats apply(Floats a, [[maybe_unused]] Floats b, [[maybe_unused]] Floats old, const Arguments& arguments) {
    switch (kOp) {
        case Abs: return hn::Abs(a);
        case Exp: return exponential(a);
        case Ln: return logarithm(a);
        case Sqrt: return hn::Sqrt(a);
        case Rsqrt: return hn::Div(real(1), hn::Sqrt(a));
        case Reciprocal: return hn::Div(real(1), a);
        case Relu: return maximum(a, real(0));
        case Add:
        case Adds: return hn::Add(a, b);
        case Sub: return hn::Sub(a, b);
        case Mul:
        case Muls: return hn::Mul(a, b);
        case Div: return hn::Div(a, b);
        case Max:
        case Maxs: return maximum(a, b);
        case Min:
        case Mins: return minimum(a, b);
        case AddRelu: return maximum(hn::Add(a, b), real(0));
        case SubRelu: return maximum(hn::Sub(a, b), real(0));
        case LeakyRelu:  // Documented: -0 counts as negative.
            return hn::IfThenElse(hn::RebindMask(df, hn::Lt(bits_in(a), integer(0))), hn::Mul(a, b), a);
        case FusedMulAdd: return multiply_add<kType>(a, old, b, arguments.saturate);
        case MulAddRelu: return maximum(multiply_add<kType>(a, old, b, arguments.saturate), real(0));
        default: return multiply_add<kType>(a, b, old, arguments.saturate);  // Axpy and MulAddDst
    }
}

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

template <VectorOp kOp, Type kType>
HWY_INLINE Ints apply(Ints a, [[maybe_unused]] Ints b, Ints /*old*/, const Arguments& arguments) {
    const Bits x = hn::BitCast(du, a);
    const Bits y = hn::BitCast(du, b);
    const Floats real_a = hn::ConvertTo(df, a);
    const Floats real_b = hn::ConvertTo(df, b);
    const Ints sum = wrapped_or_clamped<kType>(hn::Add(x, y), hn::Add(real_a, real_b), arguments.saturate);
    const Ints difference = wrapped_or_clamped<kType>(hn::Sub(x, y), hn::Sub(real_a, real_b), arguments.saturate);
    switch (kOp) {
        case Relu: return hn::Max(a, integer(0));
        case Not: return hn::Not(a);
        case Add:
        case Adds: return sum;
        case Sub: return difference;
        case Mul:
        case Muls: return wrapped_or_clamped<kType>(hn::Mul(x, y), hn::Mul(real_a, real_b), arguments.saturate);
        case Max:
        case Maxs: return hn::Max(a, b);
        case Min:
        case Mins: return hn::Min(a, b);
        case And: return hn::And(a, b);
        case Or: return hn::Or(a, b);
        case AddRelu: return hn::Max(sum, integer(0));
        case SubRelu: return hn::Max(difference, integer(0));
        case ShiftLeft: return shift_left<kType>(a, static_cast<int>(arguments.scalar));
        default: return shift_right<kType>(a, static_cast<int>(arguments.scalar), arguments.mode != 0);
    }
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
            const auto result = apply<kOp, kDst>(x, kSecondTensor ? load<kSrc>(second, lane) : scalar,
                                                 kReadsDst ? load<kDst>(old, lane) : x, arguments);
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
            const Floats result = apply<kOp, kType>(even, odd, even, arguments);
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
#define TOPROPE_ONE_TENSOR(name, types) add_row<name, abi::k##types, false>(table);
#define TOPROPE_TWO_TENSORS(name, types) add_row<name, abi::k##types, true>(table);
    TOPROPE_UNARY_OPS(TOPROPE_ONE_TENSOR)
    TOPROPE_SCALAR_OPS(TOPROPE_ONE_TENSOR)
    TOPROPE_BINARY_OPS(TOPROPE_TWO_TENSORS)
#undef TOPROPE_ONE_TENSOR
#undef TOPROPE_TWO_TENSORS
    add_row<Axpy, abi::kFloats, false>(table);
    add_row<MulAddDst, abi::kFloats, true>(table);
    table.lane(Axpy, Type::F32, Type::F16) = lanewise<Axpy, Type::F32, Type::F16, false>;
    table.lane(MulAddDst, Type::F32, Type::F16) = lanewise<MulAddDst, Type::F32, Type::F16, true>;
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
