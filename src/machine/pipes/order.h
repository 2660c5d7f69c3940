// The gate for a release and an acquire.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

inline void release(Core& core, const Release& end) {
    if (core.schedule.is_active()) [[unlikely]]
        return core.schedule.release(end);
    core.observers.tell(end);
}

inline void acquire(Core& core, const Acquire& end) {
    if (core.schedule.is_active()) [[unlikely]]
        return core.schedule.acquire(end);
    core.observers.tell(end);
}

// Both at once.
inline void order(Core& core, abi::Pipe from, abi::Pipe to, Handover::Cause cause, Site site = Site()) {
    if (!core.is_watched) return;
    const Handover handover = Handover::at_once(from, to, cause, site);
    release(core, {handover});
    acquire(core, {handover});
}

// Within a call on `pipe`: its unit lets the instruction that comes next begin only after the work of `earlier`.
inline void follow(Core& core, abi::Pipe earlier, abi::Pipe pipe) {
    if (!core.is_watched || core.schedule.is_replaying()) return;
    order(core, earlier, pipe, Handover::Cause::Hardware);
    if (core.schedule.is_active()) core.schedule.catch_up(pipe, "a unit flag", Site());
}

// The scalar unit waits for every pipe: at PIPE_ALL, or, without a site, at the end of the kernel.
void drain_pipes(Core& core, Site site);

}  // namespace toprope::machine
