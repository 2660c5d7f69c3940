// Instructions in which each lane's result depends on that lane alone. One loop serves them all.
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "machine/report.h"
#include "machine/units/integers.h"
#include "machine/units/vector/decode.h"
#include "machine/units/vector/lane_work.h"

namespace toprope::machine {
namespace {

using abi::Type;
using abi::VectorOp;
using Options = abi::VectorOptions;

struct Plan {
    VectorStep step;
    Lanes lanes;
    simd::Arguments arguments;
    const char* register_choices = nullptr;
    abi::Ref addressed_choices{};
};

void check_cast(Core& core, Plan& plan) {
    const VectorInstruction& instruction = plan.step.instruction;
    const Type from = instruction.src0.type;
    const Type to = instruction.dst.type;
    const uint32_t permitted = abi::cast_roundings(from, to, core.architecture->has_wide_types);
    const auto rounding = static_cast<unsigned>(instruction.options.rounding);
    if (rounding > 7 || (permitted & (1U << rounding)) == 0) {
        constexpr std::array kNames = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
        std::string names;
        for (size_t mode = 0; mode < kNames.size(); ++mode) {
            if ((permitted & (1U << mode)) != 0)
                names += fmt::format("{}CAST_{}", names.empty() ? "" : ", ", kNames[mode]);
        }
        fault(core, Kind::BadParameter, instruction.site,
              fmt::format("Cast from {} to {} has no mode CAST_{}; it takes {}", name_of(from), name_of(to),
                          kNames[rounding % kNames.size()], names));
    }
    const auto splits_a_byte = [](LaneMask mask) { return ((mask ^ (mask >> 1U)) & (~LaneMask{0} / 3)) != 0; };
    if ((abi::bits_of(from) == 4 || abi::bits_of(to) == 4) &&
        (splits_a_byte(plan.lanes.mask) || splits_a_byte(plan.lanes.last_mask))) {
        fault(core, Kind::BadParameter, instruction.site,
              "Cast takes 4-bit elements in pairs, and this count or mask splits one");
    }
    plan.arguments.scalar = core.registers[abi::Register::DequantScale];
}

void plan_compare(Core& core, Plan& plan) {
    const VectorInstruction& instruction = plan.step.instruction;
    plan.step.dst = packed(instruction.dst, plan.lanes);
    plan.arguments.mode = static_cast<uint8_t>(instruction.options.comparison);
    // Assumed from a published operator: a comparison that heeds its mask also heeds a count that ends within a repeat.
    if (core.architecture->masks_comparisons) return;
    if (instruction.src0.type == Type::I32 && instruction.options.comparison != abi::Comparison::EQ) {
        fault(core, Kind::BadParameter, instruction.site,
              fmt::format("{} compares int32_t only with CMPMODE::EQ on this chip", instruction.name),
              "Cast to float first");
    }
    const uint64_t ragged = plan.lanes.count % plan.lanes.width;
    if (instruction.extent.form != abi::Extent::Form::Count || ragged == 0) return;
    carry_on(core, instruction.site, [&] {
        return Finding{
            Kind::BadParameter, place_of(instruction.site),
            fmt::format("{} is given {} elements and compares only {}: it works on whole repeats of 256 bytes",
                        instruction.name, plan.lanes.count, plan.lanes.count - ragged),
            fmt::format("round the count up to a multiple of {}", plan.lanes.width)};
    });
    plan.lanes = Lanes::first(plan.lanes.count - ragged, plan.lanes.width);
}

void plan_select(Core& core, Plan& plan) {
    const VectorInstruction& instruction = plan.step.instruction;
    const abi::SelectMode mode = instruction.options.select;
    if ((mode == abi::SelectMode::Scalar) == static_cast<bool>(plan.step.src1)) {
        fault(core, Kind::BadParameter, instruction.site, "Select's mode does not fit its second source",
              "a scalar goes with VSEL_TENSOR_SCALAR_MODE, and a tensor with the other two modes");
    }
    if (instruction.src1.type == Type::Register) plan.arguments.scalar = static_cast<uint64_t>(core.registers.compare);
    plan.step.choices = packed(instruction.extra, plan.lanes);
    if (instruction.extra.type == Type::Register && mode == abi::SelectMode::OneMask) {
        plan.register_choices = reinterpret_cast<const char*>(&core.registers.compare);
    } else if (instruction.extra.type == Type::Register) {
        plan.addressed_choices.data = core.local.ub + static_cast<uint32_t>(core.registers.compare);
        plan.step.choices = {&plan.addressed_choices, &plan.lanes, 1, abi::kBlockBytes, plan.lanes.width / 8};
    }
    if (mode == abi::SelectMode::OneMask) plan.step.choices.repeat_stride_bytes = 0;
}

void plan_shift(Core& core, Plan& plan) {
    const VectorInstruction& instruction = plan.step.instruction;
    const uint32_t bits = abi::bits_of(instruction.dst.type);
    // Documented: a chip with registers takes any amount that is not negative, and shifts every bit out.
    const auto amount = whole_of(instruction.scalar, instruction.dst.type);
    if (amount < 0 || (amount > bits && !core.architecture->has_registers))
        fail_parameter(core, instruction, "shift", static_cast<int64_t>(amount), 0, bits);
    plan.arguments.mode = instruction.options.has(Options::kRoundsShift) ? 1 : 0;
}

void plan_special_cases(Core& core, Plan& plan) {
    const VectorInstruction& instruction = plan.step.instruction;
    switch (instruction.op) {
        case VectorOp::Cast: return check_cast(core, plan);
        case VectorOp::AddDeqRelu: plan.arguments.scalar = core.registers[abi::Register::DequantScale]; return;
        case VectorOp::Compare: return plan_compare(core, plan);
        case VectorOp::Select: return plan_select(core, plan);
        case VectorOp::ShiftLeft:
        case VectorOp::ShiftRight: return plan_shift(core, plan);
        default: return;
    }
}

// The chip reads a whole repeat before it writes any of it. That shows only if the destination is a shifted source.
bool overlaps_partly(const Footprint& dst, const Footprint& src) {
    if (!src) return false;
    const char* const a = dst.ref->data;
    const char* const b = src.ref->data;
    if (a == b && dst.element_bits == src.element_bits && dst.repeat_stride_bytes == src.repeat_stride_bytes &&
        dst.block_stride_bytes == src.block_stride_bytes) {
        return false;
    }
    return a < b + src.span_bytes && b < a + dst.span_bytes;
}

void run_repeats(Core& core, Plan& plan, const LaneWork& kernel, bool may_write_in_place) {
    const VectorStep& step = plan.step;
    const bool reads_dst = abi::reads_destination(step.instruction.op);
    alignas(64) std::array<std::array<char, abi::kRepeatBytes>, 4> staging;
    for (uint32_t repeat = 0; repeat < plan.lanes.repeats; ++repeat) {
        const LaneMask mask = plan.lanes.of(repeat);
        const uint32_t count = lanes_spanned(mask);
        const char* const a = read_repeat(step.src0, repeat, count, staging[0].data());
        const char* const b = read_repeat(step.src1, repeat, count, staging[1].data());
        const char* const c = plan.register_choices != nullptr
                                  ? plan.register_choices
                                  : read_repeat(reads_dst ? step.dst : step.choices, repeat, count, staging[2].data());
        plan.arguments.first_index = repeat * plan.lanes.width;
        const bool in_place = may_write_in_place && step.dst.blocks_adjoin() && mask == first_lanes(count);
        kernel(in_place ? step.dst.repeat(repeat) : staging[3].data(), a, b, c, count, plan.arguments);
        if (!step.dst) {
            LaneMask results = 0;
            std::memcpy(&results, staging[3].data(), (count + 7) / 8);
            // Documented: the lanes that the mask leaves out keep their bits.
            core.registers.compare = (core.registers.compare & ~mask) | (results & mask);
        } else if (!in_place) {
            write_repeat(step.dst, repeat, staging[3].data());
        }
    }
}

// Documented: in counter mode Copy's mask counts the elements of each repeat, and may exceed 256 bytes.
void run_counted_copy(Core& core, const VectorInstruction& instruction) {
    VectorInstruction row = instruction;
    row.options = row.options.with(Options::kIsCounted);
    row.dst.repeat_stride = instruction.dst.block_stride * 8;
    row.src0.repeat_stride = instruction.src0.block_stride * 8;
    for (int32_t repeat = 0; repeat < instruction.extent.repeats; ++repeat) {
        run_lanewise(core, row);
        row.dst.ref.data += ptrdiff_t{instruction.dst.repeat_stride} * abi::kBlockBytes;
        row.src0.ref.data += ptrdiff_t{instruction.src0.repeat_stride} * abi::kBlockBytes;
    }
}

void compute(Core& core, Plan& plan) {
    const VectorStep& step = plan.step;
    const LaneWork kernel(core, step.instruction);
    const bool in_place = step.dst && !overlaps_partly(step.dst, step.src0) && !overlaps_partly(step.dst, step.src1);
    const auto is_dense = [](const Footprint& operand) { return !operand || operand.is_dense; };
    if (in_place && is_dense(step.dst) && is_dense(step.src0) && is_dense(step.src1) && is_dense(step.choices) &&
        plan.register_choices == nullptr) {
        const auto data = [](const Footprint& operand) { return operand ? operand.ref->data : nullptr; };
        kernel(data(step.dst), data(step.src0), data(step.src1), data(step.choices ? step.choices : step.dst),
               plan.lanes.count, plan.arguments);
    } else {
        run_repeats(core, plan, kernel, in_place);
    }
}

[[gnu::noinline]] void run_any_form(Core& core, const VectorInstruction& instruction) {
    if (instruction.op == VectorOp::Copy && !instruction.options.has(Options::kIsCounted) &&
        !is_packed(instruction.extent) && core.registers[abi::Register::CounterMode] != 0) {
        run_counted_copy(core, instruction);
        return;
    }
    const uint32_t widest = std::max(abi::bits_of(instruction.dst.type), abi::bits_of(instruction.src0.type));
    if (widest == 8 && !is_packed(instruction.extent)) {
        fault(core, Kind::BadParameter, instruction.site,
              fmt::format("{} takes {} only with a count, not with a mask and repeats", instruction.name,
                          name_of(instruction.src0.type == Type::None ? instruction.dst.type : instruction.src0.type)));
    }
    Plan plan{{instruction}, resolve_lanes(core, instruction, widest), arguments_of(core, instruction)};
    VectorStep& step = plan.step;
    step.dst = strided(instruction, instruction.dst, plan.lanes);
    step.src0 = strided(instruction, instruction.src0, plan.lanes);
    step.src1 = strided(instruction, instruction.src1, plan.lanes);
    if (plan.lanes.repeats != 0) plan_special_cases(core, plan);
    if (plan.lanes.repeats == 0) return;

    check_operand(core, instruction, step.dst, "writes", "dst");
    check_operand(core, instruction, step.src0, "reads", step.src1 ? "src0" : "src");
    check_operand(core, instruction, step.src1, "reads", "src1");
    check_operand(core, instruction, step.choices, "reads", "selMask");
    pass_step(core, step, [&] { compute(core, plan); });
}

class DescribedPacked {
public:
    [[gnu::always_inline]] DescribedPacked(const VectorInstruction& record, uint64_t bytes)
        : operands_{{{record.dst.ref, abi::Space::UB, "", bytes},
                     {record.src0.ref, abi::Space::UB, "", bytes},
                     {record.src1.ref, abi::Space::UB, "", bytes}}},
          instruction_{record.name,
                       record.site,
                       abi::Pipe::V,
                       {&operands_[1], record.src1.type != Type::None ? 2U : 1U},
                       {operands_.data(), 1},
                       work::Vector{&record, nullptr},
                       {},
                       false,
                       true} {}
    DescribedPacked(const DescribedPacked&) = delete;
    DescribedPacked& operator=(const DescribedPacked&) = delete;

    operator const Instruction&() const { return instruction_; }

private:
    std::array<TouchedBytes, 3> operands_;
    Instruction instruction_;
};

// Whether the row's formula is all there is to it.
constexpr bool needs_no_plan(VectorOp op) {
    return abi::vector_family(op) == abi::VectorFamily::Regular && op != VectorOp::ShiftLeft &&
           op != VectorOp::ShiftRight && op != VectorOp::Reciprocal && op != VectorOp::Rsqrt;
}

// Most instructions are plain arithmetic on a count of elements, and on small tiles their cost is all in the planning.
// Returns false, having done nothing, unless the instruction is that simple and legal.
[[gnu::always_inline]] inline bool run_if_plain(Core& core, const VectorInstruction& instruction) {
    const uint64_t count = instruction.extent.low;
    if (instruction.extent.form != abi::Extent::Form::Count || !needs_no_plan(instruction.op) ||
        count - 1 >= INT32_MAX || instruction.options.flags != 0 || instruction.src0.type != instruction.dst.type)
        return false;
    const simd::Kernel kernel = simd::lane_kernel(instruction.op, instruction.dst.type, instruction.dst.type);
    if (kernel == nullptr) return false;
    const uint32_t bits = abi::bits_of(instruction.dst.type);
    const uint64_t bytes = count * bits / 8;
    char* const dst = instruction.dst.ref.data;
    const auto is_plain = [&](const abi::Ref& source) {
        return fits_local(core, source, bytes, abi::kBlockBytes) &&
               (source.data == dst || source.data + bytes <= dst || dst + bytes <= source.data);
    };
    const bool is_binary = instruction.src1.type != Type::None;
    if (!is_plain(instruction.dst.ref) || !is_plain(instruction.src0.ref) ||
        (is_binary && !is_plain(instruction.src1.ref)))
        return false;

    reset_mask(core);
    pass_gate(
        core, [&]() __attribute__((always_inline)) { return DescribedPacked(instruction, bytes); },
        [&]() __attribute__((always_inline)) {
            kernel(dst, instruction.src0.ref.data, instruction.src1.ref.data, dst, count,
                   arguments_of(core, instruction));
        });
    return true;
}

}  // namespace

void run_lanewise(Core& core, const VectorInstruction& instruction) {
    if (!run_if_plain(core, instruction)) run_any_form(core, instruction);
}

}  // namespace toprope::machine
