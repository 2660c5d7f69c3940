#include "toprope/abi/composite.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/gate/gate.h"
#include "machine/memory/bounds.h"

namespace toprope::abi {
namespace {

using machine::Core;

void set_ub_end(Core& core, uint32_t end) { core.local.ub_bytes = core.local[Space::UB].end = end; }

}  // namespace

Composite::Composite(const HighLevelCall& call) : call_(call) {
    Core& core = machine::core_at(call.site);
    outer_ = core.enclosing_call;
    scratch_mark_ = core.scratch_used;
    was_auto_sync_ = std::exchange(core.build.auto_sync, true);
    counter_mode_ = std::exchange(core.registers[Register::CounterMode], 0);
    std::memcpy(mask_, &core.registers.mask, sizeof mask_);
    if (outer_ != nullptr) return;
    core.enclosing_call = &call_;
    set_ub_end(core, machine::kScratchBegin + kScratchBytes);
}

Composite::~Composite() {
    Core& core = *machine::running_core;
    core.scratch_used = scratch_mark_;
    core.build.auto_sync = was_auto_sync_;
    core.registers[Register::CounterMode] = counter_mode_;
    std::memcpy(&core.registers.mask, mask_, sizeof mask_);
    core.enclosing_call = outer_;
    if (outer_ == nullptr) set_ub_end(core, core.architecture->ub_bytes);
}

Span Composite::scratch(uint64_t bytes) {
    Core& core = *machine::running_core;
    const uint64_t rounded = machine::round_up(bytes, kBlockBytes);
    if (rounded > kScratchBytes - core.scratch_used) {
        machine::fault(
            core, Kind::BufferOverflow, core.enclosing_call->site,
            fmt::format("{} is given more data than UB could hold with its temporaries", core.enclosing_call->name));
    }
    const uint32_t begin = machine::kScratchBegin + core.scratch_used;
    core.scratch_used += static_cast<uint32_t>(rounded);
    return {Ref::local(core.local.ub + begin, static_cast<uint32_t>(rounded)), static_cast<uint32_t>(bytes)};
}

void Composite::refuse(const char* problem, const char* remedy) const {
    Core& core = *machine::running_core;
    machine::fault(core, Kind::BadParameter, core.enclosing_call->site,
                   fmt::format("{} {}", core.enclosing_call->name, problem), remedy);
}

bool Composite::has_vector_unit() const {
    return machine::issue_on(CoreKind::Vector, Pipe::V, call_.name, call_.site) != nullptr;
}

}  // namespace toprope::abi
