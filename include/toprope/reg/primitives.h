// What the C++ calls and the C calls on registers share: these check types, and fill the records.
#pragma once

#include "toprope/reg/types.h"

namespace toprope::reg {

using abi::Type;
using abi::reg::kBytes;
using abi::reg::Mask;
using abi::reg::NamedSite;
using abi::reg::Op;
using abi::reg::Operand;
using abi::reg::Options;
using abi::reg::Pattern;
using abi::reg::Unaligned;
using AscendC::Reg::MaskMergeMode;
using AscendC::Reg::MaskPattern;

template <class Register>
using Element = typename Register::ActualT;

template <class T>
inline constexpr Type kType = std::is_same_v<T, complex32>   ? Type::F16
                              : std::is_same_v<T, complex64> ? Type::F32
                                                             : type_of<T>();

template <class Register>
TOPROPE_INLINE Operand operand(const Register& value) {
    using T = Element<Register>;
    return {const_cast<abi::reg::Vector*>(value.reg), kType<T>, sizeof(T), Register::trait.REG_NUM, kIsComplex<T>};
}

constexpr bool takes(Op op, Type type, bool is_complex) {
    using abi::type_set;
    constexpr abi::TypeSet kBytePair = type_set(Type::I8, Type::U8);
    constexpr abi::TypeSet kWide = abi::kIntegers | type_set(Type::I64, Type::U64);
    constexpr abi::TypeSet kReals = abi::kFloats | type_set(Type::BF16);
    if (is_complex && (op == Op::Abs || (op >= Op::Add && op <= Op::Div))) return true;
    const auto among = [&](abi::TypeSet types) { return !is_complex && abi::contains(types, type); };
    switch (op) {
        case Op::Abs:
        case Op::Neg:
        case Op::Arange: return among(abi::kNumbers | type_set(Type::I8, Type::I64));
        case Op::Relu: return among(abi::kFloatsAndInt32 | type_set(Type::I64));
        case Op::Exp:
        case Op::Sqrt:
        case Op::Ln:
        case Op::Log2:
        case Op::Log10:
        case Op::Prelu:
        case Op::ExpSub:
        case Op::ReducePairs: return among(abi::kFloats);
        case Op::Truncate:
        case Op::MulDstAdd: return among(kReals);
        case Op::Add:
        case Op::Sub:
        case Op::Max:
        case Op::Min:
        case Op::Compare: return among(kBytePair | kWide | kReals);
        case Op::Mul:
        case Op::MulAddDst: return among(kWide | kReals);
        case Op::Div:
        case Op::Reduce:
        case Op::ReduceBlocks: return among(kWide | abi::kFloats);
        case Op::AbsSub: return among(abi::kFloats | type_set(Type::I64));
        case Op::ShiftLeft:
        case Op::ShiftRight:
        case Op::Pack:
        case Op::Unpack:
        case Op::Unsqueeze: return among(kBytePair | kWide);
        case Op::AddCarry:
        case Op::SubCarry:
        case Op::MulWide: return among(type_set(Type::I32, Type::U32));
        case Op::MulCast: return among(type_set(Type::F32));
        case Op::Histogram: return among(type_set(Type::U8));
        default: return true;
    }
}

constexpr bool converts(Type from, Type to) {
    using abi::type_set;
    struct Row {
        abi::TypeSet from;
        abi::TypeSet to;
    };
    constexpr abi::TypeSet kBlockFormats = type_set(Type::F4E2M1, Type::F4E1M2, Type::F8E8M0);
    constexpr abi::TypeSet kEightBits = type_set(Type::F8E4M3, Type::F8E5M2, Type::HiF8);
    constexpr Row kRows[] = {
        {type_set(Type::I4), type_set(Type::I16, Type::F16, Type::BF16)},
        {type_set(Type::I8), type_set(Type::I16, Type::F16, Type::I32)},
        {type_set(Type::U8), type_set(Type::U16, Type::F16, Type::U32)},
        {kBlockFormats, type_set(Type::BF16)},
        {kEightBits, type_set(Type::F32)},
        {type_set(Type::HiF8), type_set(Type::F16)},
        {type_set(Type::I16), type_set(Type::I4, Type::U8, Type::F16, Type::I32, Type::U32, Type::F32)},
        {type_set(Type::U16), type_set(Type::U8, Type::U32)},
        {type_set(Type::F16),
         type_set(Type::I4, Type::I8, Type::U8, Type::HiF8, Type::I16, Type::BF16, Type::I32, Type::F32)},
        {type_set(Type::BF16), kBlockFormats | type_set(Type::F16, Type::I32, Type::F32)},
        {type_set(Type::I32, Type::U32), type_set(Type::U8, Type::I16, Type::U16)},
        {type_set(Type::I32), type_set(Type::F32, Type::I64)},
        {type_set(Type::F32), kEightBits | type_set(Type::I16, Type::F16, Type::BF16, Type::I32, Type::I64)},
        {type_set(Type::I64), type_set(Type::I32, Type::F32)},
    };
    for (const Row& row : kRows) {
        if (abi::contains(row.from, from) && abi::contains(row.to, to)) return true;
    }
    return false;
}

// `mode` is a MaskMergeMode, or points to one of the SpecificMode structures.
template <auto mode>
constexpr Options options_of(uint8_t variant = 0, uint8_t part = 0) {
    if constexpr (std::is_pointer_v<decltype(mode)>)
        return {variant, part, mode->mrgMode == MaskMergeMode::MERGING, mode->keeps_subnormals()};
    else
        return {variant, part, mode == MaskMergeMode::MERGING};
}

template <class Enum>
constexpr uint8_t number(Enum value) {
    return static_cast<int8_t>(value) < 0 ? 0 : static_cast<uint8_t>(value);  // UNKNOWN counts as the first
}

template <Op kOp, class Source>
TOPROPE_INLINE void issue(TOPROPE_BORROWED const abi::reg::Instruction& instruction) {
    static_assert(takes(kOp, kType<Element<Source>>, kIsComplex<Element<Source>>),
                  "this call does not take registers of this element type");
    abi::reg::execute(instruction);
}

using Floats = float __attribute__((vector_size(kBytes), aligned(abi::kBlockBytes), may_alias));

TOPROPE_INLINE Floats& floats(const void* bytes) { return *static_cast<Floats*>(const_cast<void*>(bytes)); }

template <Op kOp, class Register>
inline constexpr bool kIsInline =
    std::is_same_v<Element<Register>, float> && (kOp == Op::Add || kOp == Op::Sub || kOp == Op::Mul);

template <Op kOp, class Second>
TOPROPE_INLINE bool compute_inline(void* dst, const Floats& a, const Second& b, const Mask& mask) {
    if (__builtin_expect(!abi::reg::shortcuts.computes || !mask.is_full(sizeof(float)), 0)) return false;
    if constexpr (kOp == Op::Add) floats(dst) = a + b;
    if constexpr (kOp == Op::Sub) floats(dst) = a - b;
    if constexpr (kOp == Op::Mul) floats(dst) = a * b;
    return true;
}

template <Op kOp, class D, class S>
TOPROPE_INLINE void unary(NamedSite call, Options options, D& dst, const S& src, const Mask* mask) {
    issue<kOp, S>({call, kOp, options, operand(dst), operand(src), {}, mask});
}

template <Op kOp, class D, class A, class B>
TOPROPE_INLINE void binary(NamedSite call, Options options, D& dst, const A& a, const B& b, const Mask* mask) {
    if constexpr (kIsInline<kOp, A>) {
        if (compute_inline<kOp>(dst.reg, floats(a.reg), floats(b.reg), *mask)) return;
    }
    issue<kOp, A>({call, kOp, options, operand(dst), operand(a), operand(b), mask});
}

template <class Register, class Number>
TOPROPE_INLINE uint64_t scalar_for(Number value) {
    return to_bits(static_cast<Element<Register>>(value));
}

template <Op kOp, class D, class S, class Number>
TOPROPE_INLINE void with_scalar(NamedSite call, Options options, D& dst, const S& src, Number value, const Mask* mask) {
    if constexpr (kIsInline<kOp, S>) {
        if (compute_inline<kOp>(dst.reg, floats(src.reg), static_cast<float>(value), *mask)) return;
    }
    // A count that the element type cannot hold still shifts everything out.
    if constexpr (kOp == Op::ShiftLeft || kOp == Op::ShiftRight) value = value > 64 ? Number{64} : value;
    issue<kOp, S>({call, kOp, options, operand(dst), operand(src), {}, mask, scalar_for<S>(value)});
}

template <class Register>
TOPROPE_INLINE void compare(NamedSite call, AscendC::CMPMODE mode, Mask& dst, const Register& a, Operand b,
                            uint64_t scalar, const Mask& mask) {
    issue<Op::Compare, Register>({call, Op::Compare, {number(mode)}, {}, operand(a), b, &mask, scalar, nullptr, &dst});
}

template <Op kOp, class Register>
TOPROPE_INLINE void with_carry(NamedSite call, Mask& carry, Register& dst, const Register& a, const Register& b,
                               const Mask* carried, const Mask& mask) {
    issue<kOp, Register>({call, kOp, {}, operand(dst), operand(a), operand(b), &mask, 0, nullptr, &carry, carried});
}

template <Op kOp, class Register>
TOPROPE_INLINE void into_two(NamedSite call, Register& first, Register& second, const Register& a, const Register& b,
                             const Mask* mask = nullptr) {
    issue<kOp, Register>({call, kOp, {}, operand(first), operand(a), operand(b), mask, 0, second.reg});
}

template <class D, class S>
TOPROPE_INLINE void convert(NamedSite call, Options options, D& dst, const S& src, const Mask& mask) {
    static_assert(converts(kType<Element<S>>, kType<Element<D>>), "the chip has no conversion between these registers");
    unary<Op::Cast>(call, options, dst, src, &mask);
}

// Assumed: of a lane's bits, only the one that counts is set.
constexpr Mask first_lanes(uint32_t count, uint32_t step) {
    const uint64_t all = Mask::every(step);
    Mask mask{{all, all, all, all}};
    if (count >= kBytes / step) return mask;
    for (uint32_t word = 0, bits = count * step; word < 4; ++word, bits -= bits < 64 ? bits : 64)
        mask.words[word] &= bits < 64 ? (uint64_t{1} << bits) - 1 : all;
    return mask;
}

constexpr Mask patterned(MaskPattern pattern, uint32_t step) {
    const uint32_t lanes = kBytes / step;
    const uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, 0, 0, lanes / 2, lanes / 4, 0, 0};
    Mask mask = first_lanes(counts[number(pattern)], step);
    if (pattern == MaskPattern::M3 || pattern == MaskPattern::M4) {
        for (uint32_t lane = 0; lane < lanes; lane += pattern == MaskPattern::M3 ? 3 : 4) mask.set(lane * step);
    }
    return mask;
}

TOPROPE_INLINE Mask take_lanes(uint32_t& count, uint32_t step) {
    const Mask mask = first_lanes(count, step);
    abi::reg::shortcuts.is_count_used_up = count == 0;
    count -= count < kBytes / step ? count : kBytes / step;
    return mask;
}

template <class Function>
TOPROPE_INLINE void combine(Mask& dst, const Mask& a, const Mask& b, const Mask& mask, Function function) {
    for (int word = 0; word < 4; ++word) dst.words[word] = function(a.words[word], b.words[word], mask.words[word]);
}

TOPROPE_INLINE Mask packed(const Mask& src, bool to_high) {
    return abi::reg::resample(&src, kBytes / 2, 2, 1, false, to_high ? kBytes / 2 : 0);
}

TOPROPE_INLINE Mask unpacked(const Mask& src, bool from_high) {
    return abi::reg::resample(&src.words[from_high ? 2 : 0], kBytes / 2, 1, 2, false);
}

template <class Register>
TOPROPE_INLINE Mask mask_from(const Register& src, int32_t piece, Site site) {
    constexpr uint32_t kStep = sizeof(Element<Register>);
    static_assert(kStep == 2 || kStep == 4, "a mask comes from a register of 16-bit or 32-bit elements");
    if (static_cast<uint32_t>(piece) >= 8 * kStep) abi::refuse("the mask's offset lies outside the register", site);
    return abi::reg::resample(src.reg->bytes + piece * (32 / kStep), kBytes / kStep, 1, kStep, true);
}

template <class T>
TOPROPE_INLINE char* address_of(const volatile T* pointer, int64_t bytes = 0) {
    return reinterpret_cast<char*>(const_cast<T*>(pointer)) + bytes;
}

// Returns the address before the update.
template <class T>
TOPROPE_INLINE char* advance(T*& pointer, int64_t bytes) {
    char* const before = address_of(pointer);
    pointer = placed<T>(before + bytes);
    return before;
}

template <class T>
constexpr int64_t bytes_in(int64_t elements) {
    return elements * static_cast<int64_t>(sizeof(T));
}

template <class Register>
TOPROPE_INLINE void load(NamedSite call, Pattern pattern, uint8_t width, Register& dst, char* address,
                         Operand second = {}) {
    if (pattern == Pattern::Whole && Register::trait.REG_NUM == 1 &&
        __builtin_expect(abi::reg::shortcuts.loads.admits(address), 1))
        floats(dst.reg) = floats(address);
    else
        abi::reg::load({call, pattern, width, address, operand(dst), nullptr, second});
}

template <class Register>
TOPROPE_INLINE void store(NamedSite call, Pattern pattern, uint8_t width, char* address, const Register& src,
                          const Mask* mask, Operand second = {}) {
    if (pattern == Pattern::Whole && Register::trait.REG_NUM == 1 &&
        __builtin_expect(abi::reg::shortcuts.stores.admits(address) && mask->is_full(width), 1))
        floats(address) = floats(src.reg);
    else
        abi::reg::store({call, pattern, width, address, operand(src), mask, second});
}

template <class Register>
TOPROPE_INLINE abi::reg::Access blocks(NamedSite call, char* address, const Register& value, uint32_t stride,
                                       const Mask& mask) {
    static_assert(sizeof(Element<Register>) <= 4, "blocks are moved for types of up to 32 bits");
    return {call, Pattern::Blocks, sizeof(Element<Register>), address, operand(value), &mask, {}, stride};
}

template <Pattern kPattern, class T, class Register, class Indices>
TOPROPE_INLINE abi::reg::Access indexed(NamedSite call, T* base, const Register& value, const Indices& indices,
                                        const Mask* mask) {
    constexpr size_t kIndexBytes = sizeof(Element<Indices>);
    static_assert(kPattern == Pattern::IndexedBlocks ? kIndexBytes == 4
                  : sizeof(T) == 8                   ? kIndexBytes >= 4
                                                     : kIndexBytes == (sizeof(T) == 4 ? 4 : 2),
                  "the indices have the wrong width for this element type");
    return {call, kPattern, sizeof(T), address_of(base), operand(value), mask, operand(indices)};
}

template <class Register>
TOPROPE_INLINE void load_unaligned(NamedSite call, Register& dst, const Unaligned& before, char* address) {
    if (!before.is_primed)
        abi::refuse("an unaligned load needs LoadUnAlignPre or asc_loadunalign_pre first", call.site);
    load(call, Pattern::Unaligned, sizeof(Element<Register>), dst, address);
}

template <class T, class Register>
TOPROPE_INLINE void store_elements(NamedSite call, T* dst, const Register& src, uint32_t count) {
    Unaligned rest;
    abi::reg::store_unaligned(call, address_of(dst), operand(src), count * sizeof(T), rest);
    abi::reg::store_rest(call, rest);
}

}  // namespace toprope::reg

// ROW(C++ name, older name, C name, the result's word from those of the sources and the mask)
#define TOPROPE_MASK_LOGIC(ROW)             \
    ROW(And, MaskAnd, asc_and, (x & y & z)) \
    ROW(Or, MaskOr, asc_or, (x | y) & z)    \
    ROW(Xor, MaskXor, asc_xor, (x ^ y) & z) \
    ROW(Select, MaskSel, asc_select, (x & z) | (y & ~z))

#define TOPROPE_MASK_FUNCTION(name, formula)                                                                    \
    TOPROPE_INLINE void name(toprope::reg::Mask& dst, const toprope::reg::Mask& a, const toprope::reg::Mask& b, \
                             const toprope::reg::Mask& mask) {                                                  \
        toprope::reg::combine(dst, a, b, mask, [](uint64_t x, uint64_t y, uint64_t z) { return formula; });     \
    }
