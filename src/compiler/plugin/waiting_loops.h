// A wait may end before its first round does, so only the loop's text says whether it would invalidate the scalar
// cache.
#pragma once

#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {

void mark_invalidating_loops(const Program& program, CallGraph& graph, const Functions& defined);

}  // namespace toprope::compiler::plugin
