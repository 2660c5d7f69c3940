// The event flags between one core's pipes.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// For a wait whose set cannot come. `held` says what is kept waiting, if anything is.
[[noreturn]] void fail_awaiting(Core& core, const Handover& wait, std::optional<Note> held);

// "HardEvent::MTE2_V"
std::string event_name(abi::Pipe from, abi::Pipe to);

}  // namespace toprope::machine
