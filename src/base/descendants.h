// The processes that this one has started, directly or through others.
#pragma once

namespace toprope {

// For the start of main. From then on, a process whose parent ends stays a descendant of this one.
void adopt_orphans();

// Sends each the signal and waits for them to end. Those that still run a few seconds later are killed.
void stop_descendants(int signal);

}  // namespace toprope
