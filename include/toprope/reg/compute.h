// AscendC::Reg's calls between registers. A leading type parameter only repeats the register's own.
#pragma once

#include "toprope/reg/primitives.h"

namespace AscendC::Reg {

namespace plumbing = toprope::reg;

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
TOPROPE_INLINE MaskReg CreateMask() {
    constexpr MaskReg kMask = plumbing::patterned(pattern, sizeof(T) / trait.REG_NUM);
    return kMask;
}

template <class T, const RegTrait& trait = RegTraitNumOne>
TOPROPE_INLINE MaskReg UpdateMask(uint32_t& count) {
    return plumbing::take_lanes(count, sizeof(T) / trait.REG_NUM);
}

template <class T>
TOPROPE_INLINE MaskReg MoveMask(TOPROPE_SITE) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes a 16-bit or 32-bit type");
    return toprope::abi::reg::vector_mask(sizeof(T), site);
}

template <class T = DefaultType, int16_t offset, class U>
TOPROPE_INLINE void MaskGenWithRegTensor(MaskReg& dst, const U& src, TOPROPE_SITE) {
    dst = plumbing::mask_from(src, offset, site);
}

#define TOPROPE_ROW(name, older, c_name, formula) \
    TOPROPE_MASK_FUNCTION(name, formula)          \
    TOPROPE_MASK_FUNCTION(older, formula)
TOPROPE_MASK_LOGIC(TOPROPE_ROW)
#undef TOPROPE_ROW

#define TOPROPE_MASK_CALLS(negate, move, pack, unpack, weave, unweave)                                               \
    TOPROPE_INLINE void negate(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { Xor(dst, src, mask, mask); } \
    TOPROPE_INLINE void move(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { And(dst, src, src, mask); }    \
    TOPROPE_INLINE void move(MaskReg& dst, const MaskReg& src) { dst = src; }                                        \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                \
    TOPROPE_INLINE void pack(MaskReg& dst, const MaskReg& src) {                                                     \
        dst = plumbing::packed(src, part == HighLowPart::HIGHEST);                                                   \
    }                                                                                                                \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                \
    TOPROPE_INLINE void unpack(MaskReg& dst, const MaskReg& src) {                                                   \
        dst = plumbing::unpacked(src, part == HighLowPart::HIGHEST);                                                 \
    }                                                                                                                \
    template <class T>                                                                                               \
    TOPROPE_INLINE void weave(MaskReg& low, MaskReg& high, const MaskReg& a, const MaskReg& b) {                     \
        toprope::abi::reg::interleave(low, high, a, b, sizeof(T), false);                                            \
    }                                                                                                                \
    template <class T>                                                                                               \
    TOPROPE_INLINE void unweave(MaskReg& even, MaskReg& odd, const MaskReg& a, const MaskReg& b) {                   \
        toprope::abi::reg::interleave(even, odd, a, b, sizeof(T), true);                                             \
    }
TOPROPE_MASK_CALLS(Not, Move, Pack, UnPack, Interleave, DeInterleave)
TOPROPE_MASK_CALLS(MaskNot, MaskMov, MaskPack, MaskUnPack, MaskInterleave, MaskDeInterleave)
#undef TOPROPE_MASK_CALLS

// Keeps a call's register forms away from masks and tensors.
#define TOPROPE_REGISTER(U) class U, class = typename U::ActualT

#define TOPROPE_UNARY(name, op)                                                                          \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, TOPROPE_REGISTER(U)>            \
    TOPROPE_INLINE void name(U& dst, const U& src, const MaskReg& mask, TOPROPE_SITE) {                  \
        plumbing::unary<plumbing::Op::op>({#name, site}, plumbing::options_of<mode>(), dst, src, &mask); \
    }
#define TOPROPE_BINARY(name, op)                                                                           \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, TOPROPE_REGISTER(U)>              \
    TOPROPE_INLINE void name(U& dst, const U& a, const U& b, const MaskReg& mask, TOPROPE_SITE) {          \
        plumbing::binary<plumbing::Op::op>({#name, site}, plumbing::options_of<mode>(), dst, a, b, &mask); \
    }
#define TOPROPE_WITH_SCALAR(name, op)                                                                                  \
    template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, TOPROPE_REGISTER(S)>        \
    TOPROPE_INLINE void name(S& dst, const S& src, U scalar, const MaskReg& mask, TOPROPE_SITE) {                      \
        plumbing::with_scalar<plumbing::Op::op>({#name, site}, plumbing::options_of<mode>(), dst, src, scalar, &mask); \
    }
#define TOPROPE_SHIFT(name)                                                                                         \
    template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S,   \
              TOPROPE_REGISTER(V)>                                                                                  \
    TOPROPE_INLINE void name(S& dst, const S& src, const V& counts, const MaskReg& mask, TOPROPE_SITE) {            \
        static_assert(sizeof(plumbing::Element<S>) == sizeof(plumbing::Element<V>) && sizeof(S) == sizeof(V),       \
                      #name "'s counts must be as wide as its elements");                                           \
        plumbing::binary<plumbing::Op::name>({#name, site}, plumbing::options_of<mode>(), dst, src, counts, &mask); \
    }                                                                                                               \
    TOPROPE_WITH_SCALAR(name##s, name)
#define TOPROPE_CARRYING(name, op)                                                                                \
    template <class T = DefaultType, TOPROPE_REGISTER(U)>                                                         \
    TOPROPE_INLINE void name(MaskReg& carry, U& dst, const U& a, const U& b, const MaskReg& mask, TOPROPE_SITE) { \
        plumbing::with_carry<plumbing::Op::op>({#name, site}, carry, dst, a, b, nullptr, mask);                   \
    }                                                                                                             \
    template <class T = DefaultType, TOPROPE_REGISTER(U)>                                                         \
    TOPROPE_INLINE void name##C(MaskReg& carry, U& dst, const U& a, const U& b, const MaskReg& carried,           \
                                const MaskReg& mask, TOPROPE_SITE) {                                              \
        plumbing::with_carry<plumbing::Op::op>({#name "C", site}, carry, dst, a, b, &carried, mask);              \
    }

TOPROPE_UNARY(Abs, Abs)
TOPROPE_UNARY(Neg, Neg)
TOPROPE_UNARY(Relu, Relu)
TOPROPE_UNARY(Exp, Exp)
TOPROPE_UNARY(Sqrt, Sqrt)
TOPROPE_UNARY(Ln, Ln)
TOPROPE_UNARY(Log, Ln)
TOPROPE_UNARY(Log2, Log2)
TOPROPE_UNARY(Log10, Log10)
TOPROPE_UNARY(Not, Not)
TOPROPE_BINARY(Add, Add)
TOPROPE_BINARY(Sub, Sub)
TOPROPE_BINARY(Mul, Mul)
TOPROPE_BINARY(Div, Div)
TOPROPE_BINARY(Max, Max)
TOPROPE_BINARY(Min, Min)
TOPROPE_BINARY(Prelu, Prelu)
TOPROPE_BINARY(And, And)
TOPROPE_BINARY(Or, Or)
TOPROPE_BINARY(Xor, Xor)
TOPROPE_BINARY(Select, Select)
TOPROPE_BINARY(AbsSub, AbsSub)
TOPROPE_BINARY(FusedAbsSub, AbsSub)
TOPROPE_BINARY(MulAddDst, MulAddDst)
TOPROPE_BINARY(Mula, MulAddDst)
TOPROPE_BINARY(MulDstAdd, MulDstAdd)
TOPROPE_BINARY(FusedMulDstAdd, MulDstAdd)
TOPROPE_WITH_SCALAR(Adds, Add)
TOPROPE_WITH_SCALAR(Muls, Mul)
TOPROPE_WITH_SCALAR(Maxs, Max)
TOPROPE_WITH_SCALAR(Mins, Min)
TOPROPE_WITH_SCALAR(LeakyRelu, Prelu)
TOPROPE_WITH_SCALAR(Axpy, MulAddDst)
TOPROPE_SHIFT(ShiftLeft)
TOPROPE_SHIFT(ShiftRight)
TOPROPE_CARRYING(Add, AddCarry)
TOPROPE_CARRYING(Sub, SubCarry)
#undef TOPROPE_UNARY
#undef TOPROPE_BINARY
#undef TOPROPE_WITH_SCALAR
#undef TOPROPE_SHIFT
#undef TOPROPE_CARRYING

template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V,
          std::enable_if_t<std::is_same_v<Complex<plumbing::Element<S>>, plumbing::Element<V>>, int> = 0>
TOPROPE_INLINE void Abs(S& dst, const V& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::Abs>({"Abs", site}, {}, dst, src, &mask);
}

template <class T = DefaultType, class U>
TOPROPE_INLINE void Mull(U& low, U& high, const U& a, const U& b, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::into_two<plumbing::Op::MulWide>({"Mull", site}, low, high, a, b, &mask);
}

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, TOPROPE_REGISTER(U)>
TOPROPE_INLINE void Compare(MaskReg& dst, const U& a, const U& b, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::compare({"Compare", site}, mode, dst, a, plumbing::operand(b), 0, mask);
}

// Calls that had another name in MicroAPI.
#define TOPROPE_RENAMED(move, compares, exp_sub, muls_cast, squeeze, unsqueeze)                                        \
    template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, TOPROPE_REGISTER(U)>                 \
    TOPROPE_INLINE void move(U& dst, const U& src, const MaskReg& mask, TOPROPE_SITE) {                                \
        plumbing::unary<plumbing::Op::Move>({#move, site}, plumbing::options_of<mode>(), dst, src, &mask);             \
    }                                                                                                                  \
    template <class T = DefaultType, TOPROPE_REGISTER(U)>                                                              \
    TOPROPE_INLINE void move(U& dst, const U& src) {                                                                   \
        dst = src;                                                                                                     \
    }                                                                                                                  \
    template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class S>                                     \
    TOPROPE_INLINE void compares(MaskReg& dst, const U& src, S scalar, const MaskReg& mask, TOPROPE_SITE) {            \
        plumbing::compare({#compares, site}, mode, dst, src, {}, plumbing::scalar_for<U>(scalar), mask);               \
    }                                                                                                                  \
    template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO,                        \
              MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>                                           \
    TOPROPE_INLINE void exp_sub(S& dst, const V& a, const V& b, const MaskReg& mask, TOPROPE_SITE) {                   \
        static_assert(std::is_same_v<plumbing::Element<S>, float>, #exp_sub " gives floats");                          \
        plumbing::binary<plumbing::Op::ExpSub>(                                                                        \
            {#exp_sub, site}, plumbing::options_of<mode>(0, plumbing::number(layout)), dst, a, b, &mask);              \
    }                                                                                                                  \
    template <class T = DefaultType, class U = DefaultType, class Number, RegLayout layout = RegLayout::ZERO, class S, \
              class V>                                                                                                 \
    TOPROPE_INLINE void muls_cast(S& dst, const V& src, Number scalar, const MaskReg& mask, TOPROPE_SITE) {            \
        static_assert(std::is_same_v<plumbing::Element<S>, half>, #muls_cast " gives halves");                         \
        plumbing::with_scalar<plumbing::Op::MulCast>(                                                                  \
            {#muls_cast, site}, {plumbing::number(RoundMode::CAST_ROUND), plumbing::number(layout)}, dst, src, scalar, \
            &mask);                                                                                                    \
    }                                                                                                                  \
    template <class T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, TOPROPE_REGISTER(U)>         \
    TOPROPE_INLINE void squeeze(U& dst, const U& src, const MaskReg& mask, TOPROPE_SITE) {                             \
        plumbing::unary<plumbing::Op::Squeeze>({#squeeze, site}, {plumbing::number(store)}, dst, src, &mask);          \
    }                                                                                                                  \
    template <class T = DefaultType, class U>                                                                          \
    TOPROPE_INLINE void unsqueeze(U& dst, const MaskReg& mask, TOPROPE_SITE) {                                         \
        plumbing::unary<plumbing::Op::Unsqueeze>({#unsqueeze, site}, {}, dst, dst, &mask);                             \
    }
TOPROPE_RENAMED(Move, Compares, ExpSub, MulsCast, Squeeze, Unsqueeze)
TOPROPE_RENAMED(Copy, CompareScalar, FusedExpSub, FusedMulsCast, GatherMask, PrefixSum)
#undef TOPROPE_RENAMED

template <class T, class U, const CastTrait& trait, class S, TOPROPE_REGISTER(V)>
TOPROPE_INLINE void Cast(S& dst, const V& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::convert({"Cast", site},
                      {plumbing::number(trait.roundMode), plumbing::number(trait.layoutMode),
                       trait.mrgMode == MaskMergeMode::MERGING, false, trait.satMode == SatMode::SAT},
                      dst, src, mask);
}

template <class T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, MaskMergeMode mode = MaskMergeMode::ZEROING,
          TOPROPE_REGISTER(S)>
TOPROPE_INLINE void Truncate(S& dst, const S& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::Truncate>({"Truncate", site}, plumbing::options_of<mode>(plumbing::number(rounding)),
                                            dst, src, &mask);
}

template <class T = DefaultType, class U, TOPROPE_REGISTER(S)>
TOPROPE_INLINE void Duplicate(S& dst, U scalar, TOPROPE_SITE) {
    plumbing::with_scalar<plumbing::Op::Fill>({"Duplicate", site}, {}, dst, dst, scalar, nullptr);
}

template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U, TOPROPE_REGISTER(S),
          std::enable_if_t<!std::is_same_v<U, S>, int> = 0>
TOPROPE_INLINE void Duplicate(S& dst, U scalar, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::with_scalar<plumbing::Op::Fill>({"Duplicate", site}, plumbing::options_of<mode>(), dst, dst, scalar,
                                              &mask);
}

template <class T = DefaultType, HighLowPart part = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          TOPROPE_REGISTER(S)>
TOPROPE_INLINE void Duplicate(S& dst, const S& src, const MaskReg& mask, TOPROPE_SITE) {
    static_assert(part == HighLowPart::LOWEST, "Duplicate spreads only a register's lowest element");
    plumbing::unary<plumbing::Op::Broadcast>({"Duplicate", site}, plumbing::options_of<mode>(), dst, src, &mask);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, TOPROPE_REGISTER(S)>
TOPROPE_INLINE void Arange(S& dst, U first, TOPROPE_SITE) {
    plumbing::with_scalar<plumbing::Op::Arange>({"Arange", site}, {plumbing::number(order)}, dst, dst, first, nullptr);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType, class U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>
TOPROPE_INLINE void Reduce(S& dst, const V& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::Reduce>({"Reduce", site}, {plumbing::number(type)}, dst, src, &mask);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          class S, class V>
TOPROPE_INLINE void ReduceDataBlock(S& dst, const V& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::ReduceBlocks>({"ReduceDataBlock", site}, {plumbing::number(type)}, dst, src, &mask);
}

template <PairReduce = PairReduce::SUM, class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U>
TOPROPE_INLINE void PairReduceElem(U& dst, const U& src, const MaskReg& mask, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::ReducePairs>({"PairReduceElem", site}, {plumbing::number(ReduceType::SUM)}, dst, src,
                                               &mask);
}

#define TOPROPE_OLDER_REDUCTION(name, op, type)                                                                  \
    template <class T = DefaultType, class U = DefaultType, class S, TOPROPE_REGISTER(V)>                        \
    TOPROPE_INLINE void name(S& dst, const V& src, const MaskReg& mask, TOPROPE_SITE) {                          \
        plumbing::unary<plumbing::Op::op>({#name, site}, {plumbing::number(ReduceType::type)}, dst, src, &mask); \
    }
TOPROPE_OLDER_REDUCTION(ReduceSum, Reduce, SUM)
TOPROPE_OLDER_REDUCTION(ReduceMax, Reduce, MAX)
TOPROPE_OLDER_REDUCTION(ReduceMin, Reduce, MIN)
TOPROPE_OLDER_REDUCTION(ReduceSumWithDataBlock, ReduceBlocks, SUM)
TOPROPE_OLDER_REDUCTION(ReduceMaxWithDataBlock, ReduceBlocks, MAX)
TOPROPE_OLDER_REDUCTION(ReduceMinWithDataBlock, ReduceBlocks, MIN)
TOPROPE_OLDER_REDUCTION(PairReduceSum, ReducePairs, SUM)
#undef TOPROPE_OLDER_REDUCTION

template <class T = DefaultType, TOPROPE_REGISTER(U)>
TOPROPE_INLINE void Interleave(U& low, U& high, const U& a, const U& b, TOPROPE_SITE) {
    plumbing::into_two<plumbing::Op::Interleave>({"Interleave", site}, low, high, a, b);
}

template <class T = DefaultType, TOPROPE_REGISTER(U)>
TOPROPE_INLINE void DeInterleave(U& even, U& odd, const U& a, const U& b, TOPROPE_SITE) {
    plumbing::into_two<plumbing::Op::Deinterleave>({"DeInterleave", site}, even, odd, a, b);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S,
          TOPROPE_REGISTER(V)>
TOPROPE_INLINE void Pack(S& dst, const V& src, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::Pack>({"Pack", site}, {0, plumbing::number(part)}, dst, src, nullptr);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S,
          TOPROPE_REGISTER(V)>
TOPROPE_INLINE void UnPack(S& dst, const V& src, TOPROPE_SITE) {
    plumbing::unary<plumbing::Op::Unpack>({"UnPack", site}, {0, plumbing::number(part)}, dst, src, nullptr);
}

template <class T = DefaultType, class U = DefaultType, class S, TOPROPE_REGISTER(V)>
TOPROPE_INLINE void Gather(S& dst, const S& src, const V& indices, TOPROPE_SITE) {
    static_assert(sizeof(plumbing::Element<S>) == sizeof(plumbing::Element<V>),
                  "Gather's indices must be as wide as src");
    plumbing::binary<plumbing::Op::Shuffle>({"Gather", site}, {}, dst, src, indices, nullptr);
}

template <class T = DefaultType, class U = DefaultType, HistogramsBinType bin, HistogramsType type, class S, class V>
TOPROPE_INLINE void Histograms(V& counts, const S& src, const MaskReg& mask, TOPROPE_SITE) {
    static_assert(std::is_same_v<plumbing::Element<V>, uint16_t>, "Histograms counts in uint16_t");
    plumbing::unary<plumbing::Op::Histogram>({"Histograms", site}, {plumbing::number(type), plumbing::number(bin)},
                                             counts, src, &mask);
}

}  // namespace AscendC::Reg
