// The event flags between one core's pipes.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// For a wait whose set cannot come. `held` says what is kept waiting, if anything is.
[[noreturn]] void fail_awaiting(Core& core, const Handover& wait, std::optional<Note> held);

// Assumed from a published kernel: a cube core's TPipe raises three flags of M_MTE1, and waits for them at its end.
void raise_flags_of_pipe(Core& core);
void await_flags_of_pipe(Core& core);

// "HardEvent::MTE2_V"
std::string event_name(abi::Pipe from, abi::Pipe to);

}  // namespace toprope::machine
