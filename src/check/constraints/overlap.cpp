#include "check/constraints/overlap.h"

#include <fmt/format.h>

#include "check/range_map.h"

namespace toprope::check {
namespace {

using abi::VectorOp;
using machine::Core;
using machine::Footprint;

enum class Overlap : uint8_t { Allowed, Partial, AcrossRepeats, AtAll };

// Documented: these may accumulate half, float and int32_t into their second source, when a repeat stride is 0.
bool may_accumulate(const machine::VectorStep& step, const Footprint& source) {
    using enum VectorOp;
    const VectorOp op = step.instruction.op;
    const bool is_listed =
        op == Add || op == Sub || op == Mul || op == Max || op == Min || op == AddRelu || op == SubRelu;
    return is_listed && abi::contains(abi::kFloatsAndInt32, step.instruction.dst.type) && &source == &step.src1 &&
           (source.repeat_stride_bytes == 0 || step.dst.repeat_stride_bytes == 0);
}

// Shipped kernels let Brcb's last blocks run over the part of its source that it has already read.
bool spoils_unread(const Footprint& dst, const Footprint& source) {
    constexpr uint32_t kLastBlock = abi::kRepeatBytes / abi::kBlockBytes - 1;
    const uint64_t repeat_bytes = kLastBlock * uint64_t{dst.block_stride_bytes} + abi::kBlockBytes;
    for (uint32_t repeat = 0; repeat < dst.lanes->repeats; ++repeat) {
        if (dst.repeat(repeat) + repeat_bytes > source.repeat(repeat) &&
            dst.repeat(repeat) < source.ref->data + source.span_bytes)
            return true;
    }
    return false;
}

Overlap classify(const Core& core, const machine::VectorStep& step, const Footprint& source) {
    const Footprint& dst = step.dst;
    if (!source || source.ref->data >= dst.ref->data + dst.span_bytes ||
        dst.ref->data >= source.ref->data + source.span_bytes) {
        return Overlap::Allowed;
    }
    const bool same_width = source.element_bits == dst.element_bits;
    if (step.instruction.op == VectorOp::Brcb) return spoils_unread(dst, source) ? Overlap::AtAll : Overlap::Allowed;
    if (same_width && source.ref->data == dst.ref->data && source.is_dense && dst.is_dense) return Overlap::Allowed;

    const uint64_t dst_base = uint64_t{core.offset_of(dst.ref->data)} * 8;
    const uint64_t source_base = uint64_t{core.offset_of(source.ref->data)} * 8;
    RangeMap<uint32_t> written;  // by the repeat that wrote
    Overlap worst = Overlap::Allowed;
    for (uint32_t repeat = 0; repeat < dst.lanes->repeats && worst == Overlap::Allowed; ++repeat) {
        const machine::LaneMask lanes = dst.lanes->of(repeat);
        const auto reads_written = [&](auto&& matters) {
            bool found = false;
            source.for_each_run(repeat, lanes, [&](uint32_t, uint64_t begin, uint64_t end) {
                found |= std::ranges::any_of(written.overlapping(static_cast<uint32_t>(source_base + begin),
                                                                 static_cast<uint32_t>(source_base + end)),
                                             matters);
            });
            return found;
        };
        if (!may_accumulate(step, source) && reads_written([](const auto&) { return true; }))
            worst = Overlap::AcrossRepeats;
        dst.for_each_run(repeat, lanes, [&](uint32_t, uint64_t begin, uint64_t end) {
            written.assign(static_cast<uint32_t>(dst_base + begin), static_cast<uint32_t>(dst_base + end), repeat);
        });
        // Operands of different widths can never coincide. Shipped operators cast in place, so that is accepted.
        const bool one_block = machine::lanes_spanned(lanes) * dst.element_bits <= Footprint::kBlockBits;
        const bool coincide = source.repeat(repeat) == dst.repeat(repeat) &&
                              (one_block || source.block_stride_bytes == dst.block_stride_bytes);
        const bool is_forbidden = same_width ? !coincide : abi::reads_destination(step.instruction.op);
        if (is_forbidden && reads_written([&](const auto& range) { return range.value == repeat; }))
            worst = same_width ? Overlap::Partial : Overlap::AtAll;
    }
    return worst;
}

}  // namespace

void check_overlap(const Core& core, const machine::VectorStep& step, Findings& findings) {
    const abi::VectorInstruction& instruction = step.instruction;
    if (!step.dst || (!abi::is_lanewise(instruction.op) && instruction.op != VectorOp::Brcb)) return;
    for (const Footprint* source : {&step.src0, &step.src1}) {
        const Overlap overlap = classify(core, step, *source);
        if (overlap == Overlap::Allowed) continue;
        findings.add(Kind::BadParameter, Where(instruction.site), {}, [&] {
            return Finding{
                Kind::BadParameter, machine::place_of(instruction.site),
                fmt::format("{}'s dst at UB byte {} overlaps {} at UB byte {}: {}", instruction.name,
                            core.offset_of(step.dst.ref->data),
                            source == &step.src1 ? "src1"
                            : step.src1          ? "src0"
                                                 : "src",
                            core.offset_of(source->ref->data),
                            overlap == Overlap::Partial ? "operands must coincide exactly or not at all"
                            : overlap == Overlap::AtAll ? "this call's operands must lie apart"
                                                        : "a later repeat reads what an earlier one wrote"),
                overlap != Overlap::AcrossRepeats
                    ? "write the result to another tensor"
                    : "write the result to another tensor; only src1 of Add and its kin may be an accumulator"};
        });
    }
}

}  // namespace toprope::check
