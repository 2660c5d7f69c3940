// The gate. A unit decodes a call into instructions, and each passes here with its effect: the observers hear of it,
// and it takes effect at once or when the schedule says.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

[[noreturn]] void fail_on_other_core(Core& core, const char* call, Site site);

// Both kinds of core run all of a mixed kernel's code, and each skips the other's instructions: then this is null.
inline Core* core_of_kind(abi::CoreKind kind, const char* call, Site site) {
    Core& core = core_at(site);
    if (core.kind != kind && !core.architecture->has_combined_cores) [[unlikely]] {
        if (!core.is_mixed) fail_on_other_core(core, call, site);
        return nullptr;
    }
    return &core;
}

// Whether a call has nothing to wait for and no other name to take, so that it can do without `issue_on`.
inline bool issues_at_once(const Core& core, abi::CoreKind kind) {
    return core.kind == kind && !core.schedule.is_active() && core.enclosing_call == nullptr;
}

// Begins a call that takes effect before it returns, since it looks at data or borrows from its caller. Null if there
// is nothing to do on this core.
inline Core* issue_on(abi::CoreKind kind, abi::Pipe pipe, const char* call, Site site) {
    Core* const core = core_of_kind(kind, call, site);
    return core == nullptr || !core->schedule.is_active() || core->schedule.catch_up(pipe, call, site) ? core : nullptr;
}

template <class Record>
[[gnu::noinline]] Core* issue_by_schedule(Core& core, abi::Pipe pipe, const char* call, Site site, const Record& record,
                                          Delay delay) {
    if (!core.schedule.delays(pipe, delay)) return core.schedule.catch_up(pipe, call, site) ? &core : nullptr;
    core.schedule.add_call(pipe, call, site, [record] { execute(record); });
    return nullptr;
}

// The same for a call that its record says all about, so that it can wait in its pipe's queue. It is then executed
// twice, by the schedule: now for its description, and later for its effect.
template <class Record>
[[gnu::always_inline]] inline Core* issue_on(abi::CoreKind kind, abi::Pipe pipe, const char* call, Site site,
                                             const Record& record, Delay delay = Delay::Freely) {
    Core* const core = core_of_kind(kind, call, site);
    if (core != nullptr && core->schedule.is_active()) [[unlikely]]
        return issue_by_schedule(*core, pipe, call, site, record, delay);
    return core;
}

// For an instruction whose bounds its unit has checked. `describe` gives it, or something that converts to it, and is
// not called while nobody watches.
template <class Describe, class Effect>
[[gnu::always_inline]] inline void pass_gate(Core& core, const Describe& describe, const Effect& effect) {
    if (!core.is_watched) [[likely]]
        return effect();
    const auto& description = describe();
    const Instruction& instruction = description;
    ++core.watched_instructions;
    if (!core.schedule.is_active()) [[likely]]
        core.observers.tell(instruction);
    else if (!core.schedule.admits(instruction))
        return;
    if (!instruction.stores()) return effect();
    core.observers.tell(Storing{instruction});
    effect();
    core.observers.tell(Stored{});
}

// Checks the bounds of all that the instruction touches, and passes the gate.
void perform(Core& core, Instruction instruction, FunctionRef<void()> effect);

// For work that has no bytes and no effect of its own.
inline void note_work(Core& core, const char* name, Site site, abi::Pipe pipe, const Work& work) {
    pass_gate(core, [&] { return Instruction{name, site, pipe, {}, {}, work}; }, [] {});
}

}  // namespace toprope::machine
