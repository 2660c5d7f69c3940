// What the reference demands of registers' contents and of the order of calls. Only a checker hears of a breach.
#pragma once

#include "machine/units/reg/function.h"

namespace toprope::machine::reg {

void check_arithmetic(Core& core, const abi::reg::Instruction& instruction);
void check_scatter(Core& core, const abi::reg::Access& access);

// After each call that changes what an unaligned register holds back.
void note_held_back(Core& core, NamedSite call, const abi::reg::Unaligned& rest);
void check_function_end(Core& core);

}  // namespace toprope::machine::reg
