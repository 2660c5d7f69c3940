// Ctrl-C, or the SIGTERM of a time limit, first shows where the cores of each running launch are.
#pragma once

#include <optional>

#include "base/finding.h"

namespace toprope::machine {

class Fiber;
class Launch;

// While one exists, its launch is among those shown.
class Interruptible {
public:
    explicit Interruptible(Launch& launch);
    ~Interruptible();
    Interruptible(const Interruptible&) = delete;
    Interruptible& operator=(const Interruptible&) = delete;

    Launch& launch;
    bool is_shown = false;
};

// Where the fiber is in the user's source, if its thread is running it at this moment. Only for that report.
std::optional<Place> running_place(const Fiber& fiber);

}  // namespace toprope::machine
