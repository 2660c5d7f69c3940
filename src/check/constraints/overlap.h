// Overlaps of a vector instruction's operands that the reference forbids.
#pragma once

#include "check/findings.h"
#include "machine/core.h"

namespace toprope::check {

void check_overlap(const machine::Core& core, const machine::VectorStep& step, Findings& findings);

}  // namespace toprope::check
