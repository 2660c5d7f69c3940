// The installed packages that vendors/config.ini lists.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace toprope::operators {

// The names after `load_priority=`, in order; none if there is no such file. Throws a Failure if it cannot be read.
std::vector<std::string> vendor_order(const fs::path& config);

}  // namespace toprope::operators
