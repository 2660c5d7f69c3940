#include "machine/gate/gate.h"

#include <fmt/format.h>

#include "machine/memory/bounds.h"

namespace toprope::machine {
namespace {

void check(Core& core, const Instruction& instruction, TouchedBytes& region, const char* verb) {
    const uint64_t bytes = region.span_bytes();
    if (bytes == 0) return;
    const Accessor who{instruction.name, instruction.site, verb, region.role};
    if (region.space == abi::Space::Global) {
        const uint32_t slack = std::min(region.alignment, abi::kBlockBytes) - 1;
        region.allocation = check_global(core, region.ref, bytes, slack, who);
    } else if (!region.ref.is_tensor() && core.space_of(region.ref.data) == region.space &&
               holds_scales(core.offset_of(region.ref.data))) {
        return;  // no program can name these, and the cube unit checks the addresses that it derives
    } else {
        check_on_chip(core, region.space, region.ref, bytes, region.alignment, who);
    }
}

}  // namespace

void fail_on_other_core(Core& core, const char* call, Site site) {
    const bool is_cube = core.kind == abi::CoreKind::Cube;
    fault(core, Kind::BadParameter, site,
          fmt::format("{} needs a {} core, and this kernel runs on {} cores", call, is_cube ? "vector" : "cube",
                      is_cube ? "cube" : "vector"),
          is_cube ? "declare the kernel __vector__, or with KERNEL_TYPE_AIV_ONLY; for both kinds, __mix__(1, 2)"
                  : "declare the kernel __cube__, or with KERNEL_TYPE_AIC_ONLY; for both kinds, __mix__(1, 2)");
}

void perform(Core& core, Instruction instruction, FunctionRef<void()> effect) {
    if (core.enclosing_call != nullptr) instruction = as_users_call(core, instruction);
    for (TouchedBytes& read : instruction.reads) check(core, instruction, read, "reads");
    for (TouchedBytes& written : instruction.writes) check(core, instruction, written, "writes");
    if (instruction.stores()) core.publish_stores();  // this may be a flag that announces earlier data
    pass_gate(core, [&]() -> const Instruction& { return instruction; }, effect);
}

}  // namespace toprope::machine
