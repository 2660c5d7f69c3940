// Raw memory accesses. A checked build calls a hook before each, as it would for ThreadSanitizer.
#pragma once

#include "toprope/abi/site.h"

// A program that has two copies of its code runs the one with hooks while this is set.
extern "C" TOPROPE_API bool toprope_is_checking;

namespace toprope::machine {

// Makes sure that accesses near this address are looked at.
void watch_addresses(const void* address);

}  // namespace toprope::machine
