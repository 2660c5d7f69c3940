// Between every type and the 32-bit lanes that kernels compute in, with C++'s results: integers wrap, floats are
// truncated, and all but zero is true. Cast saturates and has only some pairs of types, so most need several steps.
#pragma once

#include "tiles.h"

namespace built_in {

struct AnyConversion {
    Element type;
    bool lanes_are_integers;  // then the lanes hold int32_t, and `type` is an integer other than bool

    __aicore__ bool is_needed() const { return type != (lanes_are_integers ? Element::Int32 : Element::Float); }
    // Bytes pass through half, which gets the room after them.
    __aicore__ uint32_t stored_bytes_per_lane() const { return bytes_of(type) == 1 ? 3 : bytes_of(type); }

    __aicore__ void widen(const Floats& wide, const Bytes& stored, uint32_t count) const {
        const auto integers = wide.ReinterpretCast<int32_t>();
        switch (type) {
            case Element::Half:
            case Element::Bfloat16: return FloatConversion{type}.widen(wide, stored, count);
            case Element::Int32: return Cast(wide, stored.ReinterpretCast<int32_t>(), RoundMode::CAST_RINT, count);
            case Element::Int64:
                if (lanes_are_integers) return keep_low_words(integers, stored.ReinterpretCast<int32_t>(), count);
                return Cast(wide, stored.ReinterpretCast<int64_t>(), RoundMode::CAST_RINT, count);
            case Element::Int16: Cast(wide, stored.ReinterpretCast<int16_t>(), RoundMode::CAST_NONE, count); break;
            default:
                const LocalTensor<half> halves = halves_after(stored, count);
                if (type == Element::Int8)
                    Cast(halves, stored.ReinterpretCast<int8_t>(), RoundMode::CAST_NONE, count);
                else
                    Cast(halves, stored, RoundMode::CAST_NONE, count);
                Cast(wide, halves, RoundMode::CAST_NONE, count);
        }
        if (lanes_are_integers) Cast(integers, wide, RoundMode::CAST_RINT, count);
    }

    // Overwrites `wide`.
    __aicore__ void narrow(const Bytes& stored, const Floats& wide, uint32_t count) const {
        const auto integers = wide.ReinterpretCast<int32_t>();
        const auto bits = wide.ReinterpretCast<uint32_t>();
        switch (type) {
            case Element::Half:
            case Element::Bfloat16: return FloatConversion{type}.narrow(stored, wide, count);
            case Element::Int32: return Cast(stored.ReinterpretCast<int32_t>(), wide, RoundMode::CAST_TRUNC, count);
            case Element::Int64:
                if (lanes_are_integers)
                    return Cast(stored.ReinterpretCast<int64_t>(), integers, RoundMode::CAST_NONE, count);
                return Cast(stored.ReinterpretCast<int64_t>(), wide, RoundMode::CAST_TRUNC, count);
            case Element::Int16:
                if (!lanes_are_integers) Cast(integers, wide, RoundMode::CAST_TRUNC, count);
                ShiftLeft(bits, bits, 16U, count);
                ShiftRight(integers, integers, 16, count);
                return Cast(stored.ReinterpretCast<int16_t>(), integers, RoundMode::CAST_NONE, count);
            case Element::Bool:  // whether any bit but the sign is set
                keep_low_bits(bits, 31, count);
                Mins(integers, integers, 1, count);
                break;
            default:
                if (!lanes_are_integers) Cast(integers, wide, RoundMode::CAST_TRUNC, count);
                keep_low_bits(bits, 8, count);
        }
        const LocalTensor<half> halves = halves_after(stored, count);
        Cast(wide, integers, RoundMode::CAST_NONE, count);
        Cast(halves, wide, RoundMode::CAST_NONE, count);
        Cast(stored, halves, RoundMode::CAST_NONE, count);
    }

private:
    __aicore__ static LocalTensor<half> halves_after(const Bytes& stored, uint32_t count) {
        return stored[round_up(count, kBlockBytes)].ReinterpretCast<half>();
    }

    __aicore__ static void keep_low_bits(const LocalTensor<uint32_t>& bits, uint32_t kept, uint32_t count) {
        ShiftLeft(bits, bits, 32 - kept, count);
        ShiftRight(bits, bits, 32 - kept, count);
    }

    __aicore__ static void keep_low_words(const LocalTensor<int32_t>& low, const LocalTensor<int32_t>& pairs,
                                          uint32_t count) {
        constexpr uint8_t kEvenElements = 1;
        uint64_t kept = 0;
        GatherMask(low, pairs, kEvenElements, true, 2 * count, GatherMaskParams(1, 1, 0, 0), kept);
    }
};

}  // namespace built_in
