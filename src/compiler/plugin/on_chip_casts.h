// On the chip, a pointer into UB or the cube unit's memories is an address from that memory's start, and programs
// compute with it as an integer. Here it is the host's address, so each cast between the two converts.
#pragma once

#include "compiler/plugin/program.h"

namespace toprope::compiler::plugin {

// Before the function's code is generated. A second call changes nothing.
void convert_on_chip_casts(const Program& program, const clang::FunctionDecl& function);

}  // namespace toprope::compiler::plugin
