// What the race checks of one launch's cores share, from any thread.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "check/races/core_races.h"
#include "check/races/cross_core_waits.h"
#include "check/races/pipe_races.h"

namespace toprope::check {

struct SentSignal {
    Pipe pipe;
    Tick tick;
    BlockClocks covers;
};

// A write into the on-chip memory of another core of the block. Each pipe of that core takes it over once a signal
// that covers it holds the pipe, so the order in which the host ran the two plays no part.
struct RemoteWrite {
    uint8_t sender;
    Pipe pipe;
    Run run;      // with the sender's tick
    Clock known;  // what the sender knew the receiver to have finished
};

class LaunchRaces {
public:
    void note_sync_all(uint32_t cores);
    void note_signal(CoreId sender, const SentSignal& signal);
    SentSignal signal(const machine::Signal& which);
    void leave_remote_write(CoreId receiver, const RemoteWrite& write);
    // Those that have been left since the last call.
    std::vector<RemoteWrite> take_remote_writes(CoreId receiver);
    // A mixed block's cores may write into one that has ended, so its log is kept until all `members` have.
    void keep_log(CoreId ended, MemoryLog log, uint32_t members);
    // Null while the core runs.
    const MemoryLog* kept_log(CoreId core);
    void collect(CoreAccesses& of_core, std::span<const machine::AllocationPtr> allocations);

    // These two are whole once the launch has ended.
    LaunchAccesses accesses;
    std::map<uint64_t, machine::AllocationPtr> used;  // by serial; keeps the runs' pointers good

    // What the SIMT threads of all blocks have done so far.
    struct ThreadTotals {
        std::atomic<bool> has_fenced{false};
        std::atomic<uint64_t> read_runs{0};
        std::atomic<uint64_t> write_runs{0};
    };
    ThreadTotals thread_totals;

private:
    std::mutex mutex_;
    std::map<CoreId, std::vector<SentSignal>> signals_;
    std::map<CoreId, std::vector<RemoteWrite>> remote_writes_;
    std::map<CoreId, MemoryLog> kept_logs_;
};

}  // namespace toprope::check
