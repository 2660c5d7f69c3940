// Switching the profiler on and off. TOPROPE_PROFILE starts it on.
#pragma once

#include <string>

namespace toprope::profile {

// From now on, a line for each launch is appended to the file; with no path, none is. No launch may be running.
void record_to(const std::string& path);

}  // namespace toprope::profile
