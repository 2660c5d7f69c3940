// The reference's rules on the offsets of Gather, Gatherb and Scatter.
#pragma once

#include "check/findings.h"
#include "check/touched.h"

namespace toprope::check {

void check_picks(const machine::Core& core, const machine::VectorStep& step, Findings& findings);

}  // namespace toprope::check
