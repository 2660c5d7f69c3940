#include "profile/work_cost.h"

#include <algorithm>
#include <bit>

namespace toprope::profile {
namespace {

using abi::Space;
namespace work = machine::work;

constexpr uint64_t divide_up(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }

struct CyclesOf {
    const Layout& layout;
    const machine::Instruction& instruction;

    Space target() const { return instruction.writes.front().space; }

    uint64_t operator()(const work::Repeats& repeats) const { return repeats.count; }
    uint64_t operator()(const work::LocalCopy& /*copy*/) const {
        return instruction.reads.front().count * divide_up(instruction.reads.front().bytes, abi::kRepeatBytes);
    }
    // Assumed.
    uint64_t operator()(const work::SortedRecords& records) const { return records.count / 2; }
    uint64_t operator()(const work::TableLoad& load) const { return load.bytes / abi::kBlockBytes; }

    // Documented: from L1, L0A takes 256 bytes a cycle, and L0B half that or the same.
    uint64_t operator()(const work::FractalLoads& loads) const {
        constexpr uint64_t kFractalBytes = 512;
        const uint64_t rate = target() == Space::L0A ? abi::kRepeatBytes : layout.l0b_bytes_per_cycle;
        return instruction.reads.front().space != Space::L1 ? 0 : loads.count * kFractalBytes / rate;
    }

    // Documented: a fractal takes longer when its windows are far apart, or on several lines of the image.
    uint64_t operator()(const work::WindowLoads& loads) const {
        constexpr uint64_t kWindowsInFractal = 16;
        constexpr uint64_t kSlowest = 16;
        const auto stride = static_cast<uint64_t>(loads.stride);
        const auto on_line = static_cast<uint64_t>(loads.windows_on_line);
        const uint64_t lines = on_line >= kWindowsInFractal ? 0 : divide_up(kWindowsInFractal, on_line);
        const bool is_regular = stride <= 8 && std::has_single_bit(stride);
        return loads.fractals *
               ((is_regular ? std::min(2 * stride + lines, kSlowest) : kSlowest) + (target() == Space::L0B ? 2 : 0));
    }

    // Documented: a fractal of A meets a fractal of B each cycle, and in plain float every other cycle.
    uint64_t operator()(const work::FractalProducts& products) const {
        return products.count * (products.is_plain_float ? 2 : 1);
    }

    // Documented for a store to L1. One to global memory is bound by its bytes.
    uint64_t operator()(const work::StoredElements& stored) const {
        constexpr uint64_t kElementsPerCycle = 64;
        return instruction.stores() ? 0 : divide_up(stored.count, kElementsPerCycle);
    }

    uint64_t operator()(const auto& /*other*/) const { return 0; }
};

}  // namespace

uint64_t documented_cycles(const Layout& layout, const machine::Instruction& instruction) {
    return std::visit(CyclesOf{layout, instruction}, instruction.work);
}

}  // namespace toprope::profile
