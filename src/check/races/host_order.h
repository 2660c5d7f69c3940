// Races between the host and a stream, and between streams.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "check/races/stream_use.h"
#include "machine/gate/events.h"

namespace toprope::check {

// For each stream: its tasks up to this ticket have finished.
using StreamClock = std::map<const void*, uint64_t>;

// All host threads count as one, since the checker cannot see how they synchronise with each other.
class HostOrder {
public:
    void submitted(const void* stream, uint64_t ticket);
    void stream_waits(const void* stream, const void* other, uint64_t other_ticket);
    void host_synchronised(const void* stream, uint64_t ticket);

    // Reports the earlier uses that this one races with, and remembers it.
    void use(machine::Allocation& allocation, StreamUse use, bool frees = false);

    void pinned_in_flight(const machine::HostOperation& operation, const char* data, size_t bytes, bool written);
    bool has_pinned_in_flight() const { return has_pinned_.load(std::memory_order_relaxed); }
    // The host's own code reads or writes pinned memory.
    void pinned_access(const char* data, size_t bytes, bool writes, const void* return_address);

private:
    struct Timeline {
        uint64_t last_ticket = 0;
        std::map<uint64_t, StreamClock> known_from;  // what the tasks from each ticket on may rely on
    };

    struct PinnedUse {
        machine::HostOperation operation;
        Interval addresses;
        bool written;
    };

    StreamClock known_by(const void* stream, uint64_t ticket) const;
    void learn(const void* stream, uint64_t from_ticket, const StreamClock& more);
    bool has_finished(const StreamClock& clock, const void* stream, uint64_t ticket) const;

    std::mutex mutex_;
    StreamClock host_;
    std::map<const void*, Timeline> streams_;
    // Counts the moments at which the host knew every stream to be idle. Nothing races across one.
    uint64_t era_ = 0;
    std::vector<PinnedUse> pinned_;
    std::atomic<bool> has_pinned_{false};
};

}  // namespace toprope::check
