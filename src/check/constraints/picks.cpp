#include "check/constraints/picks.h"

#include <fmt/format.h>

#include "machine/units/vector/footprint.h"

namespace toprope::check {
namespace {

using abi::VectorOp;
using machine::Pick;

template <class Describe>
void report(const machine::VectorStep& step, Findings& findings, const Describe& problem, const char* remedy) {
    const abi::VectorInstruction& instruction = step.instruction;
    findings.add(Kind::BadParameter, Where(instruction.site), {}, [&] {
        return Finding{Kind::BadParameter, machine::place_of(instruction.site),
                       fmt::format("{} {}", instruction.name, problem()), remedy};
    });
}

std::vector<uint32_t> sorted_destinations(std::span<const Pick> picks) {
    std::vector<uint32_t> destinations(picks.size());
    std::ranges::transform(picks, destinations.begin(), &Pick::destination);
    std::ranges::sort(destinations);
    return destinations;
}

void check_gather(const machine::Core& core, const machine::VectorStep& step, Findings& findings) {
    const uint32_t begin = core.offset_of(step.dst.ref->data);
    if (std::ranges::none_of(step.picks, [&](const Pick& pick) { return pick.source - begin < step.dst.span_bytes; }))
        return;
    const std::vector<uint32_t> written = sorted_destinations(step.picks);
    const auto lost = std::ranges::find_if(
        step.picks, [&](const Pick& pick) { return std::ranges::binary_search(written, pick.source); });
    if (lost == step.picks.end()) return;
    report(
        step, findings,
        [&] { return fmt::format("takes UB byte {}, which it also writes: it cannot work in place", lost->source); },
        "write the result to another tensor");
}

void check_scatter(const machine::VectorStep& step, Findings& findings) {
    const std::vector<uint32_t> written = sorted_destinations(step.picks);
    const auto twice = std::ranges::adjacent_find(written);
    if (twice == written.end()) return;
    report(
        step, findings,
        [&] { return fmt::format("sends two elements to UB byte {}, with an undefined result", *twice); },
        "give each element an offset of its own");
}

// Documented: some chips count 8-bit and 16-bit elements in 16 bits.
void check_reach(const machine::Core& core, const machine::VectorStep& step, Findings& findings) {
    const abi::VectorInstruction& instruction = step.instruction;
    const uint32_t bytes = step.picks.front().bytes;
    if (!core.architecture->has_short_offsets || bytes > 2) return;
    const bool scatters = instruction.op == VectorOp::Scatter;
    const auto addressed = scatters ? &Pick::destination : &Pick::source;
    const uint32_t farthest = std::ranges::max(step.picks, {}, addressed).*addressed -
                              core.offset_of((scatters ? instruction.dst : instruction.src0).ref.data) -
                              static_cast<uint32_t>(instruction.scalar);
    const uint32_t most = (bytes << 16U) - 1;
    if (farthest <= most) return;
    report(
        step, findings,
        [&] { return fmt::format("is given an offset of {}, and takes at most {} for this type", farthest, most); },
        "move the common part of the offsets into the base address");
}

}  // namespace

void check_picks(const machine::Core& core, const machine::VectorStep& step, Findings& findings) {
    if (step.picks.empty() || step.instruction.op == VectorOp::GatherMask || core.enclosing_call != nullptr) return;
    if (step.instruction.op == VectorOp::Scatter)
        check_scatter(step, findings);
    else
        check_gather(core, step, findings);
    check_reach(core, step, findings);
}

}  // namespace toprope::check
