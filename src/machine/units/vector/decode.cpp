#include "machine/units/vector/decode.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/pipes/flags.h"

namespace toprope::machine {

using Form = abi::Extent::Form;

void fail_parameter(Core& core, const VectorInstruction& instruction, const char* name, int64_t value, int64_t least,
                    int64_t most, const char* remedy) {
    fail_range(core, instruction.name, instruction.site, name, value, least, most, remedy);
}

void fail_range(Core& core, const char* call, Site site, const char* name, int64_t value, int64_t least, int64_t most,
                const char* remedy) {
    fault(core, Kind::BadParameter, site,
          fmt::format("{} is given a {} of {}, and takes {} to {}", call, name, value, least, most), remedy);
}

namespace {

constexpr const char* kMaskRemedy = "a repeat covers 256 bytes: 128 lanes of a 16-bit type, 64 of a 32-bit type";

}  // namespace

Lanes resolve_masked_lanes(Core& core, const VectorInstruction& instruction, uint32_t width) {
    const abi::Extent& extent = instruction.extent;
    Registers& registers = core.registers;
    const bool counting = registers[abi::Register::CounterMode] != 0;
    // Only a whole-tensor reduction and GatherMask loop over more repeats than one instruction holds.
    const bool loops = instruction.op == abi::VectorOp::ReduceAll || instruction.op == abi::VectorOp::GatherMask;
    const int32_t most_repeats = loops ? INT32_MAX : UINT8_MAX;
    if (!counting && (extent.repeats < 0 || extent.repeats > most_repeats)) {
        fail_parameter(core, instruction, "repeatTime", extent.repeats, 0, most_repeats,
                       "split the work into several calls");
    }
    const auto repeats = static_cast<uint32_t>(extent.repeats);
    if (extent.form == Form::Whole) {
        const bool counts = counting && instruction.op == abi::VectorOp::Compare;
        return Lanes::first(counts ? static_cast<uint32_t>(registers.mask) : uint64_t{repeats} * width, width);
    }
    if (extent.form == Form::Bits) registers.mask = LaneMask{extent.high} << 64U | extent.low;
    if (extent.form == Form::Lanes) {
        // The reference says that a larger mask is cut to a full repeat, which is never what its author counted on.
        if (!counting && extent.low > width)
            fail_parameter(core, instruction, "mask", static_cast<int64_t>(extent.low), 0, width, kMaskRemedy);
        registers.mask = counting ? extent.low : first_lanes(static_cast<uint32_t>(extent.low));
    }
    return counting ? Lanes::first(static_cast<uint32_t>(registers.mask), width)
                    : Lanes::masked(registers.mask, width, repeats);
}

const char* read_repeat(const Footprint& operand, uint32_t repeat, uint32_t lanes, char* staging) {
    if (!operand) return nullptr;
    const char* const start = operand.repeat(repeat);
    if (operand.blocks_adjoin()) return start;
    for (size_t block = 0; block * Footprint::kBlockBits < size_t{lanes} * operand.element_bits; ++block) {
        std::memcpy(staging + block * abi::kBlockBytes, start + block * operand.block_stride_bytes, abi::kBlockBytes);
    }
    return staging;
}

void write_repeat(const Footprint& operand, uint32_t repeat, const char* values) {
    operand.for_each_run(repeat, operand.lanes->of(repeat), [&](uint32_t lane, uint64_t begin, uint64_t end) {
        std::memcpy(operand.ref->data + begin / 8, values + lane * operand.element_bits / 8, (end - begin + 7) / 8);
    });
}

}  // namespace toprope::machine

namespace toprope::abi {

void execute(TOPROPE_BORROWED const VectorInstruction& instruction) {
    machine::Core* const issuer = machine::issue_on(CoreKind::Vector, Pipe::V, instruction.name, instruction.site);
    if (issuer == nullptr) return;
    machine::Core& core = *issuer;
    if (machine::needs_users_name(core, instruction)) [[unlikely]]
        return execute(machine::as_users_call(core, instruction));
    constexpr size_t kLinesPerInstruction = 32;  // about as many as a host can have on their way
    core.lookahead.fetch(kLinesPerInstruction);
    if (instruction.op <= VectorOp::Select) [[likely]] {
        machine::run_lanewise(core, instruction);
    } else if (instruction.op <= VectorOp::ReduceAll) {
        machine::run_reduction(core, instruction);
    } else if (instruction.op == VectorOp::Brcb) {
        machine::run_brcb(core, instruction);
    } else if (instruction.op == VectorOp::GatherMask) {
        machine::run_gather_mask(core, instruction);
    } else if (instruction.op == VectorOp::Scatter) {
        machine::run_scatter(core, instruction);
    } else if (instruction.op == VectorOp::Dequantize) {
        machine::run_dequantize(core, instruction);
    } else if (instruction.op == VectorOp::PadBlocks) {
        machine::run_block_padding(core, instruction);
    } else {
        machine::run_gather(core, instruction);
    }
}

void set_mask_bits(uint64_t high, uint64_t low, Site site) {
    machine::core_at(site).registers.mask = machine::LaneMask{high} << 64U | low;
}

void set_mask_lanes(int64_t lanes, uint32_t element_bits, Site site) {
    machine::Core& core = machine::core_at(site);
    const uint32_t width = std::min(kRepeatBytes * 8 / element_bits, machine::kMaxLanes);
    if (lanes < 0 || lanes > width) {
        machine::fault(core, Kind::BadParameter, site,
                       fmt::format("SetVectorMask is given {} lanes, and takes 0 to {}", lanes, width),
                       "for a total count, pass MaskMode::COUNTER as the second template argument");
    }
    core.registers.mask = machine::first_lanes(static_cast<uint32_t>(lanes));
}

void move_compare_mask(const Ref& tensor, bool to_register, Site site) {
    const char* const name = to_register ? "SetCmpMask" : "GetCmpMask";
    machine::Core* const issuer = machine::issue_on(CoreKind::Vector, Pipe::V, name, site);
    if (issuer == nullptr) return;
    machine::Core& core = *issuer;
    machine::LaneMask& bits = core.registers.compare;
    machine::check_local(core, tensor, sizeof bits, sizeof bits,
                         {name, site, to_register ? "reads" : "writes", "its tensor"});
    if (core.observer != nullptr) core.observer->compare_mask_moved(tensor, to_register, site);
    if (to_register)
        std::memcpy(&bits, tensor.data, sizeof bits);
    else
        std::memcpy(tensor.data, &bits, sizeof bits);
}

}  // namespace toprope::abi
