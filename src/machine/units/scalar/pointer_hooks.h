// Raw memory accesses. A checked build calls a hook before each, as it would for ThreadSanitizer.
#pragma once

namespace toprope::machine {

// Makes sure that accesses near this address are looked at.
void watch_addresses(const void* address);

}  // namespace toprope::machine
