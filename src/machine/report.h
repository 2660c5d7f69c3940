// Getting findings and kernel output to the user.
#pragma once

#include <string_view>
#include <vector>

#include "base/finding.h"
#include "machine/gate/names.h"

namespace toprope::machine {

Place place_of(Site site);

// Kernel output waits here until the host synchronises, as on the chip.
void queue_output(std::string_view text);
void flush_output();

// Shows a finding and lets the program go on. One that repeats is shown once, and counted.
void report(const Finding& finding);

// Shows a finding and ends the process with its exit status.
[[noreturn]] void stop(const Finding& finding);
[[noreturn]] void exit_with(int status, std::string_view message);

// For a process that a signal may be about to end: shows the text, and hands over all that has been found.
void show_last_words(std::string_view text);

// For a host that outlives its kernels' faults: findings are held for it to take, and no longer shown.
// Those that are left when the process ends are shown then, and an error among them sets its status.
void hold_findings();
std::vector<Finding> take_findings();
bool holds_fault();
// A fault that ended a launch, or kept it from starting. Like `stop`, unless findings are held.
void fail(Finding finding);

// Counts a launch for the summary of `toprope check`.
void count_checked_launch();
void count_launch_without_hooks();

}  // namespace toprope::machine
