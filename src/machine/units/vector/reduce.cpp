// Reductions. Documented: within a repeat they are a tree of neighbouring pairs, rounded at every node.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "machine/units/vector/reducers.h"

namespace toprope::machine {
namespace {

using abi::ReduceLayout;
using abi::VectorOp;

// Documented: of equal extremes, the first.
template <class Value>
uint32_t position_of(Value extreme, std::span<const Value> values, LaneMask mask = ~LaneMask{0}) {
    for (uint32_t i = 0; i < values.size(); ++i) {
        if ((values[i] == extreme || std::isnan(static_cast<float>(values[i]))) && has_lane(mask, i % kMaxLanes))
            return i;
    }
    return 0;
}

// How a repeat's results lie: how many there are, and which of them have an active lane behind them.
Lanes result_lanes(const Lanes& source, uint32_t group) {
    const auto active = [&](LaneMask mask) {
        LaneMask results = 0;
        for (uint32_t i = 0; i * group < source.width; ++i)
            results |= LaneMask{(mask >> (i * group) & first_lanes(group)) != 0} << i;
        return results;
    };
    return {active(source.mask), active(source.last_mask), source.width / group, source.repeats,
            (source.count + group - 1) / group};
}

template <class Reducer>
struct Reduction {
    using Value = typename Reducer::Value;

    Core& core;
    const VectorInstruction& instruction;
    const Reducer reducer;
    const Lanes lanes;
    const ReduceLayout layout;
    // Kept between calls, to spare the allocator. No fiber switch comes between their uses.
    std::vector<Value>& values;
    std::vector<Value>& results;

    uint32_t result_bytes() const {
        const auto bytes = static_cast<uint32_t>(reducer.element_bytes());
        return layout == ReduceLayout::Value ? bytes : layout == ReduceLayout::Index ? 4 : 2 * bytes;
    }

    // Every lane of every repeat, with the identity in those that take no part.
    void load(const Footprint& source) const {
        values.resize(size_t{lanes.repeats} * lanes.width);
        if (source.is_dense) {
            reducer.widen(source.ref->data, lanes.count, values.data());
            std::fill(values.begin() + static_cast<ptrdiff_t>(lanes.count), values.end(), reducer.identity());
            return;
        }
        std::array<char, abi::kRepeatBytes> staging;
        for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
            Value* const row = values.data() + size_t{repeat} * lanes.width;
            const uint32_t count = lanes_spanned(lanes.of(repeat));
            reducer.widen(read_repeat(source, repeat, count, staging.data()), count, row);
            for_each_lane_run(~lanes.of(repeat) & first_lanes(lanes.width), [&](uint32_t first, uint32_t end) {
                std::fill(row + first, row + end, reducer.identity());
            });
        }
    }

    // A value with its index, whose bits take the place of an element.
    void encode(Value value, uint64_t index, ReduceLayout order, char* out) const {
        const size_t bytes = reducer.element_bytes();
        if (order != ReduceLayout::Index)
            reducer.narrow(&value, 1, out + (order == ReduceLayout::IndexValue ? bytes : 0));
        if (order == ReduceLayout::Value) return;
        std::memcpy(out + (order == ReduceLayout::ValueIndex ? bytes : 0), &index,
                    order == ReduceLayout::Index ? sizeof(uint32_t) : bytes);
    }

    uint32_t index_in(uint32_t repeat, Value extreme) const {
        return position_of<Value>(extreme, std::span(values).subspan(size_t{repeat} * lanes.width, lanes.width),
                                  lanes.of(repeat));
    }

    // Also leaves the result where GetReduceRepeatSumSpr and its kin find it. `results` holds one value per repeat.
    void combine_repeats(char* out) const {
        std::vector<Value> candidates = results;
        reducer.saturate(candidates);
        // Documented: the count form adds the repeats in order, and the mask form adds them as a tree.
        const Value total = reducer.sums() && is_packed(instruction.extent) ? reducer.reduce_in_order(candidates)
                                                                            : reducer.reduce_as_tree(candidates);
        uint32_t index = 0;
        if (!reducer.sums()) {
            const uint32_t repeat = position_of<Value>(total, candidates);
            index = repeat * lanes.width + index_in(repeat, results[repeat]);
        }
        uint64_t& value_register = core.registers[abi::Register::ReducedValue];
        value_register = 0;
        reducer.narrow(&total, 1, reinterpret_cast<char*>(&value_register));
        core.registers[abi::Register::ReducedIndex] = index;
        if (out != nullptr) encode(total, index, layout, out);
    }

    void reduce_groups(VectorStep& step, uint32_t group) const {
        // Documented: some chips give a pair or a block that the mask leaves out the identity, and others skip it.
        const bool fills = core.architecture->fills_masked_results && group != lanes.width &&
                           core.registers[abi::Register::CounterMode] == 0 && core.enclosing_call == nullptr;
        const uint32_t each = lanes.width / group;
        const Lanes written = fills ? Lanes::first(uint64_t{lanes.repeats} * each, each) : result_lanes(lanes, group);
        const uint32_t unit = written.width * result_bytes();
        step.dst = {&instruction.dst.ref, &written, result_bytes() * 8, abi::kBlockBytes,
                    static_cast<uint32_t>(instruction.dst.repeat_stride) * unit};
        check_operand(core, instruction, step.dst, "writes", "dst", std::min(unit, abi::kBlockBytes));
        pass_step(core, step, [&] { compute_groups(step, group); });
    }

    void compute_groups(const VectorStep& step, uint32_t group) const {
        const Lanes& written = *step.dst.lanes;
        load(step.src0);
        reducer.reduce(values, group, results);
        std::array<char, abi::kRepeatBytes> row;
        for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
            const Value* const found = results.data() + size_t{repeat} * written.width;
            if (layout == ReduceLayout::Value)
                reducer.narrow(found, written.width, row.data());
            else
                encode(*found, index_in(repeat, *found), layout, row.data());
            write_repeat(step.dst, repeat, row.data());
        }
        if (group == lanes.width && !reducer.sums()) combine_repeats(nullptr);
    }

    void reduce_all(VectorStep& step) const {
        const Lanes one = Lanes::first(1, 1);
        step.dst = {&instruction.dst.ref, &one, result_bytes() * 8, abi::kBlockBytes, 0};
        // Documented: only the count form of ReduceSum needs no scratch space, and on a chip with registers nothing
        // does. An extreme keeps its index there too.
        const auto partial_bytes = static_cast<uint32_t>(reducer.element_bytes() * (reducer.sums() ? 1 : 2));
        const Lanes partials = Lanes::first(lanes.repeats, 1);
        if (!core.architecture->has_registers && (!reducer.sums() || !is_packed(instruction.extent))) {
            step.scratch = {&instruction.extra.ref, &partials, partial_bytes * 8, abi::kBlockBytes, partial_bytes};
        }
        check_operand(core, instruction, step.dst, "writes", "dst", static_cast<uint32_t>(reducer.element_bytes()));
        check_operand(core, instruction, step.scratch, "writes", "sharedTmpBuffer");
        pass_step(core, step, [&] { compute_all(step); });
    }

    void compute_all(const VectorStep& step) const {
        load(step.src0);
        reducer.reduce(values, lanes.width, results);
        // Written as the chip would, so that a kernel which still needs what was there goes wrong here too.
        for (uint32_t repeat = 0; step.scratch && repeat < lanes.repeats; ++repeat) {
            encode(results[repeat], 0, reducer.sums() ? ReduceLayout::Value : ReduceLayout::ValueIndex,
                   step.scratch.repeat(repeat));
        }
        combine_repeats(instruction.dst.ref.data);
    }
};

template <class Reducer>
void reduce_with(Core& core, const VectorInstruction& instruction) {
    thread_local std::vector<typename Reducer::Value> values;
    thread_local std::vector<typename Reducer::Value> results;
    const uint32_t bits = abi::bits_of(instruction.src0.type);
    const Reduction<Reducer> reduction{core,
                                       instruction,
                                       Reducer(core, instruction),
                                       resolve_lanes(core, instruction, bits),
                                       instruction.options.layout,
                                       values,
                                       results};
    if (reduction.lanes.repeats == 0) return;
    VectorStep step{instruction};
    step.src0 = strided(instruction, instruction.src0, reduction.lanes);
    check_operand(core, instruction, step.src0, "reads", "src");
    switch (instruction.op) {
        case VectorOp::ReducePairs: return reduction.reduce_groups(step, 2);
        case VectorOp::ReduceBlocks: return reduction.reduce_groups(step, Footprint::kBlockBits / bits);
        case VectorOp::ReduceRepeats: return reduction.reduce_groups(step, reduction.lanes.width);
        default: return reduction.reduce_all(step);
    }
}

void check_stride(Core& core, const VectorInstruction& instruction, const char* name, int32_t stride) {
    if (stride < 0 || stride > UINT16_MAX) fail_parameter(core, instruction, name, stride, 0, UINT16_MAX);
}

}  // namespace

void run_reduction(Core& core, const VectorInstruction& instruction) {
    check_stride(core, instruction, "dstRepStride", instruction.dst.repeat_stride);
    check_stride(core, instruction, "srcBlkStride", instruction.src0.block_stride);
    check_stride(core, instruction, "srcRepStride", instruction.src0.repeat_stride);
    if (abi::contains(abi::kFloats, instruction.src0.type))
        reduce_with<FloatReducer>(core, instruction);
    else
        reduce_with<IntegerReducer>(core, instruction);
}

}  // namespace toprope::machine
