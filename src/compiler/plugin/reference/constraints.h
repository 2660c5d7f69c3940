// The reference's constraints become tests at the start of each function of the toolkit that the user's code names.
// They are made as the call runs, since the vendor's compiler accepts a call in a branch that is never taken.
#pragma once

#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {

void add_constraint_tests(const Program& program, CallGraph& graph, const Functions& defined);

}  // namespace toprope::compiler::plugin
