// What flags mean for a core that runs its instructions in program order.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

[[noreturn]] void fail_blocked_pipe(Core& core, abi::Pipe pipe, const char* needed_by, Site site);
[[noreturn]] void fail_on_cube_core(Core& core, const char* call, Site site);

// The core that a vector instruction or a UB copy is issued on.
inline Core& issue_on(abi::Pipe pipe, const char* call, Site site) {
    Core& core = core_at(site);
    if ((core.flags.blocked_pipes & (1U << static_cast<unsigned>(pipe))) != 0) [[unlikely]] {
        fail_blocked_pipe(core, pipe, call, site);
    }
    if (core.kind != abi::CoreKind::Vector) [[unlikely]]
        fail_on_cube_core(core, call, site);
    return core;
}

// The scalar unit waits for every pipe: at PIPE_ALL, or, without a site, at the end of the kernel.
void drain_pipes(Core& core, Site site);

Finding doubled_flag(const Flags::Pending& first, Site again);

// "HardEvent::MTE2_V"
std::string event_name(abi::Pipe from, abi::Pipe to);

}  // namespace toprope::machine
