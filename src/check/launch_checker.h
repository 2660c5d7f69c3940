// Gathers what the cores of one launch found, and reports it in the order of their blocks.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "check/core_races.h"
#include "check/deposit.h"
#include "check/host_order.h"
#include "check/pipe_races.h"
#include "check/receipts.h"
#include "machine/grid/launch_spec.h"

namespace toprope::check {

class CoreChecker;

struct SentSignal {
    Pipe pipe;
    Tick tick;
    BlockClocks covers;
};

class LaunchChecker final : public machine::LaunchObserver {
public:
    LaunchChecker(const machine::LaunchSpec& spec, HostOrder& host_order);

    machine::CoreObserver* core_started(machine::Core& core) override;
    void misuse(Finding finding) override { of_launch_.add(std::move(finding)); }
    void finished(abi::KernelShape shape, uint32_t last_block) override;

    uint32_t id() const { return accesses_.launch; }
    void note_sync_all(uint32_t cores);
    void note_signal(CoreId sender, const SentSignal& signal);
    SentSignal signal(const machine::Signal& which);
    void leave_deposit(CoreId receiver, Deposit deposit);
    // Those that have been left since the last call.
    std::vector<Deposit> take_deposits(CoreId receiver);
    // A mixed block's cores may write into one that has ended, so its log is kept until all `members` have.
    void keep_log(CoreId ended, MemoryLog log, uint32_t members);
    // Null while the core runs.
    const MemoryLog* kept_log(CoreId core);
    void collect(CoreId core, std::vector<Finding> findings, std::span<const CoreRun> runs, std::span<const Poll> polls,
                 std::span<const Handover> handovers, std::span<const machine::AllocationPtr> used);
    static void recycle(std::unique_ptr<CoreChecker> checker);

    // What the SIMT threads of all blocks have done so far.
    struct ThreadTotals {
        std::atomic<bool> has_fenced{false};
        std::atomic<uint64_t> read_runs{0};
        std::atomic<uint64_t> write_runs{0};
    };
    ThreadTotals thread_totals;

private:
    void tell_host_order();

    const machine::LaunchSpec& spec_;
    HostOrder& host_order_;
    std::mutex mutex_;
    std::map<CoreId, std::vector<Finding>> findings_;
    std::map<CoreId, std::vector<SentSignal>> signals_;
    std::map<CoreId, std::vector<Deposit>> deposits_;
    std::map<CoreId, MemoryLog> kept_logs_;
    Findings of_launch_;
    LaunchAccesses accesses_;
    std::map<uint64_t, machine::AllocationPtr> used_;  // by serial; keeps the runs' pointers good
};

}  // namespace toprope::check
