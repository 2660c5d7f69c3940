// What a command would leave behind if a signal ended it: unfinished files, and the programs that it has started.
#pragma once

#include <filesystem>

namespace toprope {

// For the start of main. SIGINT, SIGTERM and SIGHUP then clear the leftovers away before they end the process, and a
// write past the limit on file sizes fails like any other.
void clear_leftovers_on_signals();

// Never returns once such a signal has come, so that what the signal breaks is not reported as an error.
void give_way_to_signal();

void add_leftover(const std::filesystem::path& path);
// Removes it with all that it holds, if it is still there.
void remove_leftover(const std::filesystem::path& path);

}  // namespace toprope
