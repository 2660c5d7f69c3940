// What the cores of a launch know of each other's work, apart from SyncAll in a kernel with one kind of core.
#pragma once

#include <map>
#include <vector>

#include "check/access_log.h"
#include "machine/core_id.h"
#include "machine/global_memory.h"

namespace toprope::check {

using machine::CoreId;

// A place that a core reads in a loop, waiting for another to write it.
struct Poll {
    machine::Allocation* allocation;
    Interval bytes;
    CoreId core;
    Tick first_tick;
};

// What `from` had finished by `covers` comes before all that `to` issues from tick `received` on.
struct Handover {
    CoreId from;
    CoreId to;
    Tick sent;
    Clock covers;
    Tick received;
};

struct Moment {
    CoreId core;
    Pipe pipe;
    Tick tick;
};

class CoreOrder {
public:
    explicit CoreOrder(std::vector<Handover> handovers);

    // Whether one of the two must have finished before the other begins. Each is given by its first and last access.
    bool orders(const Moment& a_first, const Moment& a_last, const Moment& b_first, const Moment& b_last);

private:
    // The handovers from one core to another, as they were sent.
    struct Route {
        std::vector<Handover> handovers;
        std::vector<Tick> earliest;  // the lowest `received` from each one on

        size_t first_from(Tick sent) const;
        // When the receiver first knows of an instruction, or of all that follows a wait.
        Tick arrival(Pipe pipe, Tick tick) const;
        Tick arrival(Tick tick) const;
    };
    using Arrivals = std::map<CoreId, Tick>;

    bool reaches_directly(const Moment& from, const Moment& to) const;
    bool reaches(const Moment& from, const Moment& to);
    void spread(Arrivals& arrivals) const;

    std::map<CoreId, std::map<CoreId, Route>> routes_;
    std::map<Arrivals, Arrivals> spread_;  // many accesses are covered by the same handovers
};

}  // namespace toprope::check
