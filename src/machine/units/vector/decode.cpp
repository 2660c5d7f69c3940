#include "machine/units/vector/decode.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/gate/gate.h"
#include "machine/pipes/order.h"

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

void add_runs(const Footprint& operand, std::vector<TouchedBytes>& all,
              TouchedBytes::Use use = TouchedBytes::Use::Values) {
    if (!operand) return;
    const auto add = [&](uint64_t begin, uint64_t end, uint32_t count) {
        all.push_back({.ref = {operand.ref->data + begin / 8, operand.ref->owner},
                       .space = abi::Space::UB,
                       .role = "",
                       .bytes = (end + 7) / 8 - begin / 8,
                       .count = count,
                       .pitch = operand.repeat_stride_bytes,
                       .use = use});
    };
    const Lanes& lanes = *operand.lanes;
    if (operand.is_dense) return add(0, lanes.count * operand.element_bits, 1);
    const uint32_t distinct = operand.repeat_stride_bytes == 0 ? 1 : lanes.repeats;
    const uint32_t alike = distinct - (lanes.of(distinct - 1) == lanes.of(0) ? 0 : 1);
    operand.for_each_run(0, lanes.of(0), [&](uint32_t, uint64_t begin, uint64_t end) { add(begin, end, alike); });
    if (alike == distinct) return;
    operand.for_each_run(alike, lanes.last_mask, [&](uint32_t, uint64_t begin, uint64_t end) { add(begin, end, 1); });
}

void add_picks(const Core& core, const VectorStep& step, std::vector<TouchedBytes>& reads,
               std::vector<TouchedBytes>& writes) {
    const VectorInstruction& instruction = step.instruction;
    const auto part_of = [&](const abi::VectorOperand& operand, uint32_t offset, uint64_t bytes) {
        return TouchedBytes{{core.local.ub + offset, operand.ref.owner}, abi::Space::UB, "", bytes};
    };
    // Assumed: a gather depends on all that lies between its lowest and its highest source.
    const auto [lowest, highest] = std::ranges::minmax(step.picks, {}, &Pick::source);
    reads.push_back(part_of(instruction.src0, lowest.source, highest.source + highest.bytes - lowest.source));
    if (instruction.op == abi::VectorOp::Scatter) {
        for (const Pick& pick : step.picks) writes.push_back(part_of(instruction.dst, pick.destination, pick.bytes));
    } else if (!step.dst) {
        writes.push_back(part_of(instruction.dst, step.picks.front().destination, step.picks.size() * lowest.bytes));
    }
}

Delay delay_of(const VectorInstruction& instruction) {
    if (abi::vector_family(instruction.op) == abi::VectorFamily::Gather) return Delay::Never;
    if (instruction.op != abi::VectorOp::Select) return Delay::Freely;
    const bool is_addressed_by_register =
        instruction.extra.type == abi::Type::Register && instruction.options.select != abi::SelectMode::OneMask;
    return is_addressed_by_register ? Delay::Never : Delay::OnlyIfHeld;
}

}  // namespace

Instruction describe(const Core& core, const VectorStep& step) {
    thread_local std::vector<TouchedBytes> reads;
    thread_local std::vector<TouchedBytes> writes;
    reads.clear();
    writes.clear();
    for (const Footprint* source : {&step.src0, &step.src1, &step.choices}) add_runs(*source, reads);
    add_runs(step.dst, writes);
    add_runs(step.scratch, writes, TouchedBytes::Use::Scratch);
    if (!step.picks.empty()) add_picks(core, step, reads, writes);
    const VectorInstruction& record = step.instruction;
    return {record.name, record.site, abi::Pipe::V, reads, writes, work::Vector{&record, &step}};
}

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

namespace {

[[gnu::always_inline]] inline void run(machine::Core& core, const VectorInstruction& instruction) {
    constexpr size_t kLinesPerInstruction = 32;  // about as many as a host can have on their way
    core.lookahead.fetch(kLinesPerInstruction);
    if (is_lanewise(instruction.op)) [[likely]]
        return machine::run_lanewise(core, instruction);
    switch (instruction.op) {
        case VectorOp::Brcb: return machine::run_brcb(core, instruction);
        case VectorOp::Dequantize: return machine::run_dequantize(core, instruction);
        case VectorOp::PadBlocks: return machine::run_block_padding(core, instruction);
        case VectorOp::Gather:
        case VectorOp::GatherBlocks: return machine::run_gather(core, instruction);
        case VectorOp::GatherMask: return machine::run_gather_mask(core, instruction);
        case VectorOp::Scatter: return machine::run_scatter(core, instruction);
        default: return machine::run_reduction(core, instruction);
    }
}

[[gnu::noinline]] void issue(const VectorInstruction& instruction) {
    machine::Core* const core = machine::issue_on(CoreKind::Vector, Pipe::V, instruction.name, instruction.site,
                                                  instruction, machine::delay_of(instruction));
    if (core == nullptr) return;
    if (machine::needs_users_name(*core, instruction)) return run(*core, machine::as_users_call(*core, instruction));
    run(*core, instruction);
}

}  // namespace

void execute(TOPROPE_BORROWED const VectorInstruction& instruction) {
    machine::Core& core = machine::core_at(instruction.site);
    if (!machine::issues_at_once(core, CoreKind::Vector)) return issue(instruction);
    run(core, instruction);
}

void set_mask_bits(uint64_t high, uint64_t low, Site site) {
    machine::Core& core = machine::core_at(site);
    core.registers.mask = machine::LaneMask{high} << 64U | low;
    core.observers.tell(machine::ModeSet{machine::Mode::Mask, site});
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
    core.observers.tell(machine::ModeSet{machine::Mode::Mask, site});
}

void move_compare_mask(const Ref& tensor, bool to_register, Site site) {
    const char* const name = to_register ? "SetCmpMask" : "GetCmpMask";
    machine::Core* const issuer = machine::issue_on(CoreKind::Vector, Pipe::V, name, site);
    if (issuer == nullptr) return;
    machine::Core& core = *issuer;
    machine::LaneMask& bits = core.registers.compare;
    machine::TouchedBytes touched{tensor, Space::UB, "its tensor", sizeof bits, 1, 0, sizeof bits};
    if (to_register)
        machine::perform(core, {name, site, Pipe::V, {&touched, 1}, {}, machine::work::Repeats{1, true}},
                         [&] { std::memcpy(&bits, tensor.data, sizeof bits); });
    else
        machine::perform(core, {name, site, Pipe::V, {}, {&touched, 1}, machine::work::Repeats{1, true}},
                         [&] { std::memcpy(tensor.data, &bits, sizeof bits); });
}

}  // namespace toprope::abi
