// The libraries and objects that a link reads.
#pragma once

#include <vector>

#include "base/files.h"
#include "base/process.h"

namespace toprope::compiler {

// Those that the flags name by path, and every one that an -l may find outside the system's own folders. Relative
// paths start from `folder`.
std::vector<fs::path> linked_files(const Command& flags, const fs::path& folder = fs::current_path());

}  // namespace toprope::compiler
