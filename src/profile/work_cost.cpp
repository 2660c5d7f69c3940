#include "profile/work_cost.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "toprope/abi/reg.h"

namespace toprope::profile {
namespace {

using abi::Space;
using abi::Type;
using abi::reg::Op;
namespace work = machine::work;

constexpr uint64_t divide_up(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }

struct Cycles {
    const machine::Instruction& instruction;

    Space target() const { return instruction.writes.front().space; }

    uint64_t operator()(const work::Repeats& repeats) const { return repeats.count; }
    uint64_t operator()(const work::LocalCopy& /*copy*/) const {
        return instruction.reads.front().count * divide_up(instruction.reads.front().bytes, abi::kRepeatBytes);
    }
    // Assumed.
    uint64_t operator()(const work::SortedRecords& records) const { return records.count / 2; }
    uint64_t operator()(const work::TableLoad& load) const { return load.bytes / abi::kBlockBytes; }

    // Documented: from L1, L0A takes 256 bytes a cycle, and L0B half that.
    uint64_t operator()(const work::FractalLoads& loads) const {
        return instruction.reads.front().space != Space::L1 ? 0 : loads.count * (target() == Space::L0A ? 2 : 4);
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

    // Assumed: a start-up cost, a short body for each warp, and a few cycles for each wait. Nothing counts
    // instructions.
    uint64_t operator()(const work::Threads& threads) const {
        constexpr uint64_t kThreadsInWarp = 32;
        return 200 + uint64_t{threads.warps} * 16 + threads.stops / kThreadsInWarp * 8;
    }

    uint64_t operator()(const auto& /*other*/) const { return 0; }
};

bool is_plain_float(Type type) { return type == Type::F16 || type == Type::BF16 || type == Type::F32; }

// Documented: each instruction's cycles, and which issue in pairs.
// Assumed: what the vendor's library composes of several instructions costs four times as much.
uint32_t half_cycles(const abi::reg::Instruction& instruction) {
    const abi::reg::Operand& a = instruction.a;
    const bool is_whole = !is_plain_float(a.type) && !is_small_float(a.type);
    const uint32_t factor = a.width == 8 || a.is_complex ? 4 : 1;
    switch (instruction.op) {
        case Op::Exp:
        case Op::Sqrt:
        case Op::Ln:
        case Op::Div: return a.lanes() / 16 * (is_whole ? 4 : factor);
        case Op::Log2:
        case Op::Log10: return a.lanes() / 16 + 1;
        case Op::ExpSub: return 4;
        case Op::Abs:
        case Op::Neg:
        case Op::Add:
        case Op::Sub:
        case Op::Mul:
        case Op::MulAddDst:
        case Op::AddCarry:
        case Op::SubCarry:
        case Op::MulWide: return factor * (is_whole ? 2 : 1);
        case Op::Cast: return is_plain_float(a.type) && is_plain_float(instruction.dst.type) ? 1 : 2;
        case Op::Truncate: return 2;
        case Op::Squeeze: return 10;
        default: return factor * (instruction.op > Op::Broadcast ? 2 : 1);
    }
}

}  // namespace

uint64_t cycles_of(const machine::Instruction& instruction) {
    return std::visit(Cycles{instruction}, instruction.work);
}

bool FunctionCost::add(const machine::Work& work) {
    if (const auto* const arithmetic = std::get_if<work::RegisterArithmetic>(&work)) {
        const abi::reg::Instruction& record = *arithmetic->record;
        arithmetic_ += half_cycles(record);
        results_ += record.dst.parts + (record.second_dst != nullptr ? 1 : 0);
    } else if (const auto* const load = std::get_if<work::RegisterLoad>(&work)) {
        loads_ += uint64_t{load->stretches} * (load->is_scattered ? 4 : 1);
        results_ += load->registers;
    } else if (const auto* const store = std::get_if<work::RegisterStore>(&work)) {
        stores_ += uint64_t{store->registers} * (store->is_scattered ? 2 : 1);
    } else {
        return std::holds_alternative<work::FunctionBytes>(work);
    }
    return true;
}

// Documented: a cycle writes two registers, moves two registers to or from UB, and stores at most one.
// Assumed: the busiest of these decides, as if no instruction waited for another's result.
uint64_t FunctionCost::take_cycles() {
    const uint64_t busiest = std::max({arithmetic_, loads_ + stores_, 2 * stores_, results_});
    *this = {};
    return (busiest + 1) / 2;
}

}  // namespace toprope::profile
