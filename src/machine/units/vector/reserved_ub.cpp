#include "machine/units/vector/reserved_ub.h"

#include <fmt/format.h>

#include "machine/units/vector/decode.h"

namespace toprope::machine {

bool uses_reserved_ub(const Core& core, const abi::VectorInstruction& instruction) {
    using enum abi::VectorOp;
    const abi::Architecture& chip = *core.architecture;
    // The intrinsics take pointers and are single instructions. A high-level call has temporaries of its own.
    const bool takes_tensors = instruction.dst.ref.is_tensor() || instruction.src0.ref.is_tensor();
    if (chip.ub_reserved_bytes == 0 || !takes_tensors || core.enclosing_call != nullptr) return false;
    switch (instruction.op) {
        case AddDeqRelu: return true;
        case Brcb: return chip.has_combined_cores;
        case GatherMask: return chip.has_registers && instruction.src1.type == abi::Type::None;
        case Select: {
            const bool follows_set_cmp_mask =
                instruction.src1.type == abi::Type::Register || instruction.extra.type == abi::Type::Register;
            if (chip.has_registers) return follows_set_cmp_mask;
            return !follows_set_cmp_mask && instruction.options.select != abi::SelectMode::OneMask;
        }
        case Index:
        case ReduceAll:
        case Gather:
        case GatherBlocks:
        case Scatter: return false;
        default: return chip.has_registers && !is_packed(instruction.extent);
    }
}

void warn_of_reserved_ub(Core& core, const abi::VectorInstruction& instruction) {
    if (!uses_reserved_ub(core, instruction) || !should_warn(core, instruction.site)) return;
    warn(core, Kind::BufferOverflow, instruction.site,
         fmt::format("on the chip this {} overwrites UB from byte {}, and buffers reach byte {}", instruction.name,
                     reserved_ub_begin(core), core.local[abi::Space::UB].claimed_end),
         fmt::format("leave the last {} bytes of UB free", core.architecture->ub_reserved_bytes));
}

}  // namespace toprope::machine
