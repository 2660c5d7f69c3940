// Sets the checks on each core of one launch, and reports what they found in the order of their blocks.
#pragma once

#include <map>
#include <mutex>

#include "check/constraints/inherited_modes.h"
#include "check/definedness/remote_values.h"
#include "check/races/host_order.h"
#include "check/races/launch_races.h"
#include "machine/grid/launch_spec.h"

namespace toprope::check {

class LaunchChecker {
public:
    LaunchChecker(const machine::LaunchSpec& spec, HostOrder& host_order);

    void on(const machine::BlockBegan& block);
    void on(const machine::LaunchMisuse& misuse) { of_launch_.add(misuse.finding); }
    void on(const machine::LaunchEnded& end);

private:
    class CoreChecks;

    void tell_host_order();

    const machine::LaunchSpec& spec_;
    HostOrder& host_order_;
    LaunchValues values_;
    LaunchModes modes_;
    bool follows_non_finite_;
    LaunchRaces races_;
    std::mutex mutex_;
    std::map<CoreId, std::vector<Finding>> findings_;
    Findings of_launch_;
};

}  // namespace toprope::check
