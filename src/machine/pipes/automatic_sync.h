// What the compiler's automatic synchronisation orders. Where two such accesses conflict, the later pipe acquires all
// that the earlier one has been given.
#pragma once

#include "machine/core.h"

namespace toprope::machine {

// Documented: --cce-auto-sync orders V after V, and the scalar unit against the other pipes, on vector cores. It sees
// only accesses through tensors.
inline bool compiler_orders(const Core& core, abi::Pipe earlier, abi::Pipe later) {
    using abi::Pipe;
    return core.build.auto_sync && core.kind == abi::CoreKind::Vector &&
           (earlier == Pipe::S || later == Pipe::S || (earlier == Pipe::V && later == Pipe::V));
}

}  // namespace toprope::machine
