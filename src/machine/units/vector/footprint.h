// Which lanes a vector instruction touches. Execution, bounds checks and observers all use these, so they cannot
// disagree.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "toprope/abi/instruction.h"

namespace toprope::machine {

__extension__ using LaneMask = unsigned __int128;
inline constexpr uint32_t kMaxLanes = 128;

// Bytes come only in counts, never under a mask, so half a repeat of them may stand for one.
constexpr uint32_t lanes_in_repeat(uint32_t element_bits) {
    return std::min(kMaxLanes, (abi::kRepeatBytes * 8) >> static_cast<uint32_t>(std::countr_zero(element_bits)));
}

constexpr LaneMask first_lanes(uint32_t count) {
    return count >= kMaxLanes ? ~LaneMask{0} : (LaneMask{1} << count) - 1;
}
constexpr bool has_lane(LaneMask mask, uint32_t lane) { return ((mask >> lane) & 1U) != 0; }

// One more than the highest lane in the mask.
constexpr uint32_t lanes_spanned(LaneMask mask) {
    const auto high = static_cast<uint64_t>(mask >> 64U);
    return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(mask));
}

constexpr uint32_t lowest_lane(LaneMask mask) {
    const auto low = static_cast<uint64_t>(mask);
    return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(mask >> 64U));
}

// Calls visit(first, end) for each run of adjacent lanes.
template <class Visit>
void for_each_lane_run(LaneMask mask, Visit&& visit) {
    while (mask != 0) {
        const uint32_t first = lowest_lane(mask);
        const uint32_t end = lowest_lane(~(mask | first_lanes(first)));
        visit(first, end);
        mask &= ~first_lanes(end);
    }
}

// The lanes of an instruction that take part.
struct Lanes {
    LaneMask mask = 0;
    LaneMask last_mask = 0;  // the last repeat's, which a count may cut short
    uint32_t width = 0;      // lanes in a repeat
    uint32_t repeats = 0;
    uint64_t count = 0;  // if nonzero, the active lanes are exactly the first `count`, counted across repeats

    static Lanes first(uint64_t count, uint32_t width) {
        const auto shift = static_cast<uint32_t>(std::countr_zero(width));
        const auto repeats = static_cast<uint32_t>((count + width - 1) >> shift);
        return {first_lanes(width), first_lanes(static_cast<uint32_t>(((count - 1) & (width - 1)) + 1)), width, repeats,
                count};
    }

    static Lanes masked(LaneMask mask, uint32_t width, uint32_t repeats) {
        mask &= first_lanes(width);
        if (mask == first_lanes(width)) return first(uint64_t{width} * repeats, width);
        return {mask, mask, width, mask == 0 ? 0 : repeats, 0};
    }

    LaneMask of(uint32_t repeat) const { return repeat + 1 == repeats ? last_mask : mask; }
};

// Where one operand's lanes lie. Offsets count bits, since an element may be smaller than a byte.
struct Footprint {
    const abi::Ref* ref = nullptr;  // null for an absent operand
    const Lanes* lanes = nullptr;
    uint32_t element_bits = 0;
    uint32_t block_stride_bytes = abi::kBlockBytes;
    uint32_t repeat_stride_bytes = 0;

    // Set by `measure`.
    bool is_dense = false;    // the active lanes are one run of bytes, in order
    uint64_t span_bytes = 0;  // from the operand's address to the last byte touched

    static constexpr uint32_t kBlockBits = abi::kBlockBytes * 8;

    explicit operator bool() const { return ref != nullptr; }
    char* repeat(uint32_t index) const { return ref->data + size_t{index} * repeat_stride_bytes; }
    uint32_t repeat_bits() const { return lanes->width * element_bits; }

    bool blocks_adjoin() const { return block_stride_bytes == abi::kBlockBytes || repeat_bits() <= kBlockBits; }

    uint64_t bit_offset(uint32_t repeat_index, uint32_t lane) const {
        const uint32_t bit = lane * element_bits;
        return (uint64_t{repeat_index} * repeat_stride_bytes + uint64_t{bit / kBlockBits} * block_stride_bytes) * 8 +
               bit % kBlockBits;
    }

    void measure() {
        is_dense =
            lanes->count != 0 && blocks_adjoin() && (lanes->repeats == 1 || repeat_stride_bytes * 8 == repeat_bits());
        span_bytes = ((is_dense ? lanes->count * element_bits : scattered_end_bit()) + 7) / 8;
    }

    // Calls visit(first_lane, begin_bit, end_bit) for each run of bits that `mask` selects in one repeat.
    template <class Visit>
    void for_each_run(uint32_t repeat_index, LaneMask mask, Visit&& visit) const {
        const uint32_t adjoining = blocks_adjoin() ? kMaxLanes : kBlockBits / element_bits;
        for_each_lane_run(mask, [&](uint32_t first, uint32_t end) {
            while (first < end) {
                const uint32_t stop = std::min(end, (first / adjoining + 1) * adjoining);
                const uint64_t begin = bit_offset(repeat_index, first);
                visit(first, begin, begin + uint64_t{stop - first} * element_bits);
                first = stop;
            }
        });
    }

    // Calls visit(begin_bit, end_bit) for every run of the operand.
    template <class Visit>
    void for_each_run(Visit&& visit) const {
        if (is_dense) {
            visit(uint64_t{0}, lanes->count * element_bits);
            return;
        }
        const uint32_t distinct = repeat_stride_bytes == 0 ? 1 : lanes->repeats;
        for (uint32_t index = 0; index < distinct; ++index) {
            for_each_run(index, lanes->of(index), [&](uint32_t, uint64_t begin, uint64_t end) { visit(begin, end); });
        }
    }

private:
    [[gnu::noinline]] uint64_t scattered_end_bit() const {
        const uint32_t last = lanes->repeats - 1;
        return std::max(end_bit(last), last == 0 ? 0 : end_bit(last - 1));
    }

    uint64_t end_bit(uint32_t repeat_index) const {
        uint64_t end = 0;
        for_each_run(repeat_index, lanes->of(repeat_index),
                     [&](uint32_t, uint64_t, uint64_t stop) { end = std::max(end, stop); });
        return end;
    }
};

// An operand whose repeats follow one another, whatever its strides say.
inline Footprint packed(const abi::VectorOperand& operand, const Lanes& lanes) {
    const uint32_t bits = abi::bits_of(operand.type);
    if (bits == 0) return {};
    return {&operand.ref, &lanes, bits, abi::kBlockBytes, lanes.width * bits / 8};
}

// A gather takes this many bytes from here.
struct Pick {
    uint32_t source;  // UB offsets
    uint32_t destination;
    uint32_t bytes;
};

// A vector instruction with its masks and strides worked out, about to execute.
struct VectorStep {
    const abi::VectorInstruction& instruction;
    Footprint dst{};
    Footprint src0{};
    Footprint src1{};
    Footprint choices{};
    Footprint scratch{};  // written with values that mean nothing afterwards
    // For a gather, whose data chooses the sources: these replace src0, and src1 is what chose them.
    std::span<const Pick> picks{};
};

}  // namespace toprope::machine
