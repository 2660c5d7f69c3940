// Instructions that move elements between lanes.
#include <fmt/format.h>

#include <array>
#include <cstring>
#include <vector>

#include "machine/report.h"
#include "machine/units/vector/decode.h"

namespace toprope::machine {
namespace {

constexpr uint32_t kBlocksPerRepeat = abi::kRepeatBytes / abi::kBlockBytes;

// Kept between calls, to spare the allocator. No fiber switch comes between its uses.
std::vector<Pick>& fresh_picks() {
    thread_local std::vector<Pick> picks;
    picks.clear();
    return picks;
}

template <size_t kBytes>
void move_all(char* ub, std::span<const Pick> picks) {
    for (const Pick& pick : picks) std::memmove(ub + pick.destination, ub + pick.source, kBytes);
}

void move_picks(Core& core, std::span<const Pick> picks) {
    if (picks.empty()) return;
    switch (picks.front().bytes) {
        case 1: return move_all<1>(core.local.ub, picks);
        case 2: return move_all<2>(core.local.ub, picks);
        case 4: return move_all<4>(core.local.ub, picks);
        case 8: return move_all<8>(core.local.ub, picks);
        default: return move_all<abi::kBlockBytes>(core.local.ub, picks);
    }
}

void run_picks(Core& core, VectorStep& step, std::span<const Pick> picks) {
    step.picks = picks;
    pass_step(core, step, [&] { move_picks(core, picks); });
}

// A destination whose lanes are whole blocks. Documented: a block stride of 0 counts as 1.
Footprint blocks_of(const abi::VectorOperand& operand, const Lanes& lanes) {
    return {&operand.ref, &lanes, Footprint::kBlockBits,
            static_cast<uint32_t>(std::max(operand.block_stride, 1)) * abi::kBlockBytes,
            static_cast<uint32_t>(operand.repeat_stride) * abi::kBlockBytes};
}

[[gnu::noinline]] void check_offset(Core& core, const VectorStep& step, uint64_t element, uint64_t offset,
                                    uint32_t bytes, uint64_t room) {
    const VectorInstruction& instruction = step.instruction;
    const bool scatters = instruction.op == abi::VectorOp::Scatter;
    const auto given = [&] {
        return fmt::format("{}'s offset for element {} is {} bytes", instruction.name, element, offset);
    };
    const auto explain = [&] {
        return Finding{Kind::OutOfBounds, place_of(instruction.site),
                       fmt::format("{}, and its {} has {} bytes", given(), scatters ? "destination" : "source", room),
                       "check the offsets, and that every one of them has been written"};
    };
    const uint32_t start = core.offset_of((scatters ? instruction.dst : instruction.src0).ref.data);
    if (offset % bytes == 0 && stays_on_chip(core, abi::Space::UB, start + offset, bytes))
        return carry_on(core, instruction.site, explain);
    pass_step(core, step, [] {});  // an observer may know why the offset is wrong
    if (offset % bytes == 0) fault(core, explain());
    fault(core, Kind::Misaligned, instruction.site, fmt::format("{}, which is not a multiple of {}", given(), bytes),
          "offsets count bytes, not elements");
}

// The byte that a lane of Gather or Scatter names.
[[gnu::always_inline]] inline uint32_t offset_for(Core& core, const VectorStep& step, uint32_t repeat, uint32_t lane,
                                                  uint32_t bytes, uint32_t room) {
    uint32_t offset = 0;
    std::memcpy(&offset, step.src1.repeat(repeat) + lane * sizeof offset, sizeof offset);
    offset += static_cast<uint32_t>(step.instruction.scalar);
    if ((offset & (bytes - 1)) != 0 || uint64_t{offset} + bytes > room) [[unlikely]]
        check_offset(core, step, uint64_t{repeat} * step.src1.lanes->width + lane, offset, bytes, room);
    return offset;
}

void fill_blocks(const VectorStep& step) {
    const Lanes& lanes = *step.dst.lanes;
    const size_t bytes = step.src0.element_bits / 8;
    const uint64_t repeater = UINT64_MAX / (UINT64_MAX >> (64 - step.src0.element_bits));
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        std::array<char, kBlocksPerRepeat * sizeof(uint64_t)> elements;
        std::memcpy(elements.data(), step.src0.repeat(repeat), kBlocksPerRepeat * bytes);
        for (uint32_t lane = 0; lane < kBlocksPerRepeat; ++lane) {
            uint64_t word = 0;
            std::memcpy(&word, elements.data() + lane * bytes, bytes);
            std::array<uint64_t, abi::kBlockBytes / sizeof word> block;
            block.fill(word * repeater);
            std::memcpy(step.dst.ref->data + step.dst.bit_offset(repeat, lane) / 8, block.data(), sizeof block);
        }
    }
}

}  // namespace

void run_brcb(Core& core, const VectorInstruction& instruction) {
    const Lanes lanes =
        Lanes::first(static_cast<uint64_t>(instruction.extent.repeats) * kBlocksPerRepeat, kBlocksPerRepeat);
    if (lanes.repeats == 0) return;
    VectorStep step{instruction, blocks_of(instruction.dst, lanes), packed(instruction.src0, lanes)};
    check_operand(core, instruction, step.dst, "writes", "dst");
    check_operand(core, instruction, step.src0, "reads", "src");
    pass_step(core, step, [&] { fill_blocks(step); });
}

void run_gather(Core& core, const VectorInstruction& instruction) {
    const bool by_blocks = instruction.op == abi::VectorOp::GatherBlocks;
    const Lanes lanes =
        resolve_lanes(core, instruction, by_blocks ? Footprint::kBlockBits : abi::bits_of(instruction.dst.type));
    if (lanes.repeats == 0) return;
    VectorStep step{instruction,
                    by_blocks ? blocks_of(instruction.dst, lanes) : strided(instruction, instruction.dst, lanes)};
    step.src1 = packed(instruction.src1, lanes);
    check_operand(core, instruction, step.dst, "writes", "dst");
    check_operand(core, instruction, step.src1, "reads", "its offsets");
    const abi::Ref& source = instruction.src0.ref;
    check_local(core, source, 0, abi::kBlockBytes, {instruction.name, instruction.site, "reads", "src"});

    const uint32_t bytes = step.dst.element_bits / 8;
    const uint32_t start = core.offset_of(source.data);
    const uint32_t room = source.is_tensor() ? static_cast<uint32_t>(source.room()) : core.local.ub_bytes - start;
    std::vector<Pick>& picks = fresh_picks();
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        step.dst.for_each_run(repeat, lanes.of(repeat), [&](uint32_t lane, uint64_t begin, uint64_t end) {
            for (uint64_t at = begin / 8; at < end / 8; at += bytes, ++lane) {
                const uint32_t offset = offset_for(core, step, repeat, lane, bytes, room);
                picks.push_back({start + offset, core.offset_of(step.dst.ref->data + at), bytes});
            }
        });
    }
    run_picks(core, step, picks);
}

void run_scatter(Core& core, const VectorInstruction& instruction) {
    const uint32_t bytes = abi::bits_of(instruction.src0.type) / 8;
    // Documented: a repeat of 8-bit elements is four blocks.
    const Lanes lanes = resolve_lanes(core, instruction, std::max(bytes * 8, 16U));
    if (lanes.repeats == 0) return;
    Footprint source = strided(instruction, instruction.src0, lanes);
    VectorStep step{instruction};
    step.src1 = packed(instruction.src1, lanes);
    check_operand(core, instruction, source, "reads", "src");
    check_operand(core, instruction, step.src1, "reads", "its offsets");
    const abi::Ref& target = instruction.dst.ref;
    check_local(core, target, 0, abi::kBlockBytes, {instruction.name, instruction.site, "writes", "dst"});

    const uint32_t start = core.offset_of(target.data);
    const uint32_t room = target.is_tensor() ? static_cast<uint32_t>(target.room()) : core.local.ub_bytes - start;
    std::vector<Pick>& picks = fresh_picks();
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        source.for_each_run(repeat, lanes.of(repeat), [&](uint32_t lane, uint64_t begin, uint64_t end) {
            for (uint64_t at = begin / 8; at < end / 8; at += bytes, ++lane)
                picks.push_back({core.offset_of(source.ref->data + at),
                                 start + offset_for(core, step, repeat, lane, bytes, room), bytes});
        });
    }
    run_picks(core, step, picks);
}

void run_gather_mask(Core& core, const VectorInstruction& instruction) {
    constexpr std::array<uint8_t, 8> kFixedPatterns = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
    const bool is_fixed = instruction.src1.type == abi::Type::None;
    if (is_fixed && (instruction.scalar == 0 || instruction.scalar >= kFixedPatterns.size())) {
        fail_parameter(core, instruction, "src1Pattern", static_cast<int64_t>(instruction.scalar), 1,
                       kFixedPatterns.size() - 1);
    }
    const abi::VectorOperand& source = instruction.src0;
    const uint32_t bits = abi::bits_of(source.type);
    const uint32_t width = abi::kRepeatBytes * 8 / bits;
    // The intrinsic takes its mode and its count from the registers, and the API's call sets and then resets them.
    uint64_t& counting = core.registers[abi::Register::CounterMode];
    const bool obeys_registers = instruction.extent.form == abi::Extent::Form::Register;
    const bool is_counted = obeys_registers ? counting != 0 : instruction.options.has(abi::VectorOptions::kIsCounted);
    const uint64_t count = obeys_registers ? static_cast<uint32_t>(core.registers.mask) : instruction.extent.low;
    if (!obeys_registers) counting = 0;
    // Documented: when counted, each repeat takes that many elements, however many blocks they fill.
    const Lanes row = Lanes::first(is_counted ? count : width, width);
    abi::Ref elements = source.ref;
    abi::Ref pattern = instruction.src1.ref;
    const uint32_t block_stride = static_cast<uint32_t>(source.block_stride) * abi::kBlockBytes;
    Footprint from{&elements, &row, bits, block_stride, kBlocksPerRepeat * block_stride};

    uint64_t kept = 0;
    for (int32_t repeat = 0; repeat < instruction.extent.repeats && row.count != 0; ++repeat) {
        VectorStep step{instruction};
        if (!is_fixed) step.src1 = {&pattern, &row, 1, abi::kBlockBytes, width / 8};
        check_operand(core, instruction, from, "reads", "src0");
        check_operand(core, instruction, step.src1, "reads", "src1Pattern");
        std::vector<Pick>& picks = fresh_picks();
        for (uint32_t i = 0; i < row.count; ++i) {
            const uint8_t choices =
                is_fixed ? kFixedPatterns[instruction.scalar] : static_cast<uint8_t>(pattern.data[i / 8]);
            if (((choices >> (i % 8)) & 1U) == 0) continue;
            picks.push_back({core.offset_of(elements.data + from.bit_offset(i / width, i % width) / 8),
                             core.offset_of(instruction.dst.ref.data + kept++ * bits / 8), bits / 8});
        }
        check_local(core, instruction.dst.ref, kept * bits / 8, abi::kBlockBytes,
                    {instruction.name, instruction.site, "writes", "dst"});
        run_picks(core, step, picks);
        elements.data += ptrdiff_t{source.repeat_stride} * abi::kBlockBytes;
        if (!is_fixed) pattern.data += ptrdiff_t{instruction.src1.repeat_stride} * abi::kBlockBytes;
    }
    core.registers[abi::Register::GatheredCount] = kept;
}

}  // namespace toprope::machine
