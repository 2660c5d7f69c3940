// What the cores of a launch know of each other's work, apart from SyncAll in a kernel with one kind of core.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "check/races/access_log.h"
#include "machine/core_id.h"
#include "machine/memory/global_memory.h"

namespace toprope::check {

using machine::CoreId;

// A place that a core reads in a loop, waiting for another to write it.
struct Poll {
    machine::Allocation* allocation;
    Interval bytes;
    CoreId core;
    Tick first_tick;
};

// What `from` had finished by `covers` comes before what `to` issues, on each pipe from when the wait holds it.
struct CoreHandover {
    CoreId from;
    CoreId to;
    Pipe pipe;  // that sent it
    Tick sent;
    Clock covers;
    Tick received;
    std::shared_ptr<const Clock> holds{};  // from which tick on, for each pipe; null if it holds all at once

    Tick holds_from(size_t receiving_pipe) const { return holds ? (*holds)[receiving_pipe] : received; }
};

struct Moment {
    CoreId core;
    Pipe pipe;
    Tick tick;
};

class CoreOrder {
public:
    explicit CoreOrder(std::vector<CoreHandover> handovers);

    // Whether one of the two must have finished before the other begins. Each is given by its first and last access.
    bool orders(const Moment& a_first, const Moment& a_last, const Moment& b_first, const Moment& b_last);
    // Whether `from` must have finished before `to` begins. Pipe::All in `to` stands for any pipe of its core.
    bool reaches(const Moment& from, const Moment& to);

private:
    // The handovers from one core to another, as they were sent.
    struct Route {
        std::vector<CoreHandover> handovers;
        std::vector<Tick> earliest;  // the lowest `received` from each one on

        size_t first_from(Tick sent) const;
        // When each pipe of the receiver is first held by one of those from `sent` on that `carries` accepts.
        template <class Carries>
        Clock arrival(Tick sent, Carries&& carries) const;
    };
    using Arrivals = std::map<CoreId, Clock>;

    bool reaches_directly(const Moment& from, const Moment& to) const;
    void spread(Arrivals& arrivals) const;

    std::map<CoreId, std::map<CoreId, Route>> routes_;
    std::map<Arrivals, Arrivals> spread_;  // many accesses are covered by the same handovers
};

}  // namespace toprope::check
