// What flags mean for a core that runs its instructions in program order.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

[[noreturn]] void fail_blocked_pipe(Core& core, abi::Pipe pipe, const char* needed_by, Site site);
[[noreturn]] void fail_on_other_core(Core& core, const char* call, Site site);

// The core that an instruction for this kind of core is issued on. Both kinds run all of a mixed kernel's code, and
// each skips the other's instructions: then this is null.
inline Core* issue_on(abi::CoreKind kind, abi::Pipe pipe, const char* call, Site site) {
    Core& core = core_at(site);
    if (core.kind != kind && !core.architecture->has_combined_cores) [[unlikely]] {
        if (!core.is_mixed) fail_on_other_core(core, call, site);
        return nullptr;
    }
    if ((core.flags.blocked_pipes & (1U << static_cast<unsigned>(pipe))) != 0) [[unlikely]] {
        fail_blocked_pipe(core, pipe, call, site);
    }
    return &core;
}

// The scalar unit waits for every pipe: at PIPE_ALL, or, without a site, at the end of the kernel.
void drain_pipes(Core& core, Site site);

Finding doubled_flag(const Flags::Pending& first, Site again);

// "HardEvent::MTE2_V"
std::string event_name(abi::Pipe from, abi::Pipe to);

}  // namespace toprope::machine
