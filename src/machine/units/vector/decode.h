// What every family of vector instructions does first: work out its lanes, and place and check its operands.
#pragma once

#include "machine/gate/gate.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/simd/kernels.h"
#include "machine/units/vector/reserved_ub.h"

namespace toprope::machine {

using abi::VectorInstruction;

inline bool is_packed(const abi::Extent& extent) {
    return extent.form == abi::Extent::Form::Count || extent.form == abi::Extent::Form::CountRegister;
}

Lanes resolve_masked_lanes(Core& core, const VectorInstruction& instruction, uint32_t width);
[[noreturn]] void fail_parameter(Core& core, const VectorInstruction& instruction, const char* name, int64_t value,
                                 int64_t least, int64_t most, const char* remedy = "");

[[noreturn]] void fail_range(Core& core, const char* call, Site site, const char* name, int64_t value, int64_t least,
                             int64_t most, const char* remedy = "");

template <class Record>
void check_range(Core& core, const Record& instruction, const char* name, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) fail_range(core, instruction.name, instruction.site, name, value, least, most);
}

// Runs an instruction of the vector unit, under the name of the high-level call that it may be part of.
template <class Record>
void on_vector_unit(const Record& record, void (*run)(Core&, const Record&), Delay delay) {
    Core* const core = issue_on(abi::CoreKind::Vector, abi::Pipe::V, record.name, record.site, record, delay);
    if (core != nullptr) run(*core, core->enclosing_call != nullptr ? as_users_call(*core, record) : record);
}

// Documented: a call that takes a count leaves the mask full, and in its normal mode.
inline void reset_mask(Core& core) {
    core.registers.mask = ~LaneMask{0};
    core.registers[abi::Register::CounterMode] = 0;
}

// `widest_bits` is the width of the instruction's widest element. Leaves the mask register as the call would.
inline Lanes resolve_lanes(Core& core, const VectorInstruction& instruction, uint32_t widest_bits) {
    const uint32_t width = lanes_in_repeat(widest_bits);
    if (instruction.extent.form != abi::Extent::Form::Count) return resolve_masked_lanes(core, instruction, width);
    const uint64_t count = instruction.extent.low;
    if (count > INT32_MAX) [[unlikely]]
        fail_parameter(core, instruction, "count", static_cast<int32_t>(count), 0, INT32_MAX);
    reset_mask(core);
    return Lanes::first(count, width);
}

inline Footprint strided(const VectorInstruction& instruction, const abi::VectorOperand& operand, const Lanes& lanes) {
    Footprint footprint = packed(operand, lanes);
    if (!is_packed(instruction.extent)) {
        footprint.block_stride_bytes = static_cast<uint32_t>(operand.block_stride) * abi::kBlockBytes;
        footprint.repeat_stride_bytes = static_cast<uint32_t>(operand.repeat_stride) * abi::kBlockBytes;
    }
    return footprint;
}

// Measures the operand too.
[[gnu::always_inline]] inline void check_operand(Core& core, const VectorInstruction& instruction, Footprint& operand,
                                                 const char* verb, const char* role,
                                                 uint32_t alignment = abi::kBlockBytes) {
    if (!operand) return;
    operand.measure();
    if (!fits_local(core, *operand.ref, operand.span_bytes, alignment)) [[unlikely]] {
        check_on_chip(core, abi::Space::UB, *operand.ref, operand.span_bytes, alignment,
                      {instruction.name, instruction.site, verb, role});
    }
}

// It lasts until the next one is made on this thread.
Instruction describe(const Core& core, const VectorStep& step);

// For a step whose operands have been checked.
template <class Effect>
void pass_step(Core& core, const VectorStep& step, const Effect& effect) {
    if (core.local[abi::Space::UB].claimed_end > reserved_ub_begin(core)) [[unlikely]]
        warn_of_reserved_ub(core, step.instruction);
    pass_gate(core, [&] { return describe(core, step); }, effect);
}

inline simd::Arguments arguments_of(Core& core, const VectorInstruction& instruction) {
    constexpr uint64_t kSaturatesIntegers = uint64_t{1} << 53U;
    const bool clamps = (core.registers[abi::Register::OtherControlBits] & kSaturatesIntegers) != 0 &&
                        abi::contains(abi::kIntegers, instruction.dst.type);
    return {instruction.scalar, static_cast<uint8_t>(instruction.options.rounding),
            clamps || core.registers[abi::Register::SaturateFloats] != 0,
            core.registers[abi::Register::SaturateCasts] != 0};
}

// The first `lanes` elements of one repeat, side by side: in place if they are already, otherwise in `staging`.
const char* read_repeat(const Footprint& operand, uint32_t repeat, uint32_t lanes, char* staging);
// Stores the active lanes of one repeat from their places in `values`.
void write_repeat(const Footprint& operand, uint32_t repeat, const char* values);

void run_lanewise(Core& core, const VectorInstruction& instruction);
void run_reduction(Core& core, const VectorInstruction& instruction);
void run_brcb(Core& core, const VectorInstruction& instruction);
void run_gather(Core& core, const VectorInstruction& instruction);
void run_scatter(Core& core, const VectorInstruction& instruction);
void run_dequantize(Core& core, const VectorInstruction& instruction);
void run_block_padding(Core& core, const VectorInstruction& instruction);
void run_gather_mask(Core& core, const VectorInstruction& instruction);

}  // namespace toprope::machine
