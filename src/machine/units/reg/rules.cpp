#include "machine/units/reg/rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine/report.h"

namespace toprope::machine::reg {
namespace {

using abi::Type;
using abi::reg::Op;

void report(Core& core, NamedSite call, std::string_view problem, const char* remedy) {
    note_misuse(core, Kind::BadParameter, call.site, [&] {
        return Finding{Kind::BadParameter, place_of(call.site), fmt::format("{} {}", call.name, problem), remedy};
    });
}

// Loads often run past their data, for a later mask to leave out.
bool is_defined(const Operand& operand, uint32_t lane) {
    return operand.data->undefined_origin == nullptr || !operand.data->undefined.has(lane * operand.mask_step());
}

void check_shift_counts(Core& core, const abi::reg::Instruction& shift) {
    const Operand& given = shift.b;
    if (given.data == nullptr || !contains(type_set(Type::I8, Type::I16, Type::I32, Type::I64), given.type)) return;
    const Row counts(given);
    for (uint32_t lane = 0; lane < counts.count; ++lane) {
        const bool is_negative = counts.get(lane) >> (8 * counts.width - 1) != 0;
        if (!is_negative || !shift.mask->has(lane * given.mask_step()) || !is_defined(given, lane)) continue;
        return report(core, shift.call, fmt::format("is given a negative count in lane {}", lane),
                      "mask such lanes out, and shift them the other way");
    }
}

}  // namespace

void check_arithmetic(Core& core, const abi::reg::Instruction& instruction) {
    if (instruction.op == Op::ShiftLeft || instruction.op == Op::ShiftRight) check_shift_counts(core, instruction);
    if (instruction.op != Op::Squeeze || instruction.options.mode == 0 || function().core == nullptr) return;
    if (std::exchange(function().awaits_squeezed_store, true)) {
        report(core, instruction.call, "keeps its count again before an unaligned store has taken the last one",
               "with STORE_REG, follow each Squeeze with a StoreUnAlign");
    }
}

void check_scatter(Core& core, const abi::reg::Access& access) {
    const Row values(access.value);
    const Row indices(access.other);
    const uint32_t step = access.width == 1 ? 2 : 1;
    std::vector<std::pair<uint64_t, uint64_t>> stored;
    for (uint32_t index = 0; index < std::min(values.count / step, indices.count); ++index) {
        if (access.mask->has(index * step * access.value.mask_step()))
            stored.emplace_back(indices.get(index), values.get(index * step));
    }
    std::ranges::sort(stored);
    const auto clash = std::ranges::adjacent_find(
        stored, [](const auto& one, const auto& next) { return one.first == next.first && one.second != next.second; });
    if (clash == stored.end()) return;
    report(core, access.call,
           fmt::format("stores different values at index {}, and the chip keeps any one", clash->first),
           "make the indices unique, or mask the repeated ones out");
}

void note_held_back(Core& core, NamedSite call, const abi::reg::Unaligned& rest) {
    if (function().core != &core || core.observers.empty()) return;
    std::vector<HeldBack>& all = function().held_back;
    std::erase_if(all, [&](const HeldBack& held) { return held.rest == &rest; });
    if (rest.count != 0) all.push_back({&rest, rest.count, call});
}

void check_function_end(Core& core) {
    for (const HeldBack& held : function().held_back) {
        report(core, held.call, fmt::format("holds its last {} bytes back, and nothing stores them", held.bytes),
               "end with StoreUnAlignPost, or asc_storeunalign_post");
    }
}

}  // namespace toprope::machine::reg
