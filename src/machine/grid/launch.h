// One running launch: which blocks run where, who waits for whom, and how it ends.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "machine/device.h"
#include "machine/grid/cross_core_signals.h"
#include "machine/grid/fiber.h"
#include "machine/grid/launch_spec.h"
#include "machine/grid/stall.h"
#include "machine/grid/thread_pool.h"

namespace toprope::machine {

class Launch final : SharedWork {
public:
    explicit Launch(const LaunchSpec& spec);

    // Returns the fault that ended it, if any. Of several it is the lowest block's, whatever the threads did.
    std::optional<Finding> run();

    const LaunchSpec& spec() const { return spec_; }
    const Chip& chip() const { return spec_.device->chip; }
    const LaunchObservers& observers() const { return observers_; }
    abi::KernelShape shape() const { return shape_.load(std::memory_order_relaxed); }

    // For a launch that is interrupted, from any thread: the cores that are at each place, and the blocks that have
    // none.
    std::vector<Note> locate_cores();
    std::chrono::steady_clock::time_point started() const { return started_; }

    // The rest is called by fibers.
    // For a mixed shape, the core becomes its block's cube core, and the vector cores start on the same thread.
    void declare_shape(Core& core, abi::KernelShape shape);
    // Returns whether the fiber has been given another block.
    bool finish_block(Fiber& fiber);
    void set_spinning(Fiber& fiber, bool spinning, Site site);
    // Returns when blocks 0 to `cores` - 1 have all arrived.
    void wait_for_all(Fiber& fiber, uint32_t cores, Site site);
    void record_fault(Fiber& fiber, Finding finding);
    void add_warning(CoreId core, Finding finding);

    // For other ways of waiting. `sleep`, `wake` and `find` need the lock, which also guards the mailboxes.
    std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
    // May return before it is woken.
    void sleep(Fiber& fiber, std::unique_lock<std::mutex>& lock, const Wait& wait);
    void wake(Fiber& fiber);
    // Null for a core that has ended or not begun.
    Fiber* find(CoreId core) const;
    Mailboxes& mailboxes() { return mailboxes_; }

private:
    using Clock = std::chrono::steady_clock;
    using State = Fiber::State;

    void work() override;
    std::unique_ptr<Fiber> start_fiber(size_t fibers_on_this_thread);
    bool wait_for_change(uint64_t seen_epoch);
    void recruit_once();

    // These need the mutex.
    uint32_t most_resident_blocks() const;
    bool has_block_left() const;
    uint32_t take_block();
    void take_blocks_ahead(Fiber& fiber);
    void give_blocks_back(Fiber& fiber);
    uint32_t block_at(uint32_t turn) const { return block_order_.empty() ? turn : block_order_[turn]; }
    void admit(Fiber& fiber);
    void retire(Fiber& fiber);
    bool can_start_fiber() const;
    void set_state(Fiber& fiber, State state);
    size_t count(State state) const { return counts_[static_cast<size_t>(state)]; }
    void set_stalled(bool stalled);
    void keep_output(Core& core);
    void end_with(std::optional<Finding> finding);
    bool let_one_past();
    Finding explain_deadlock() const;

    const LaunchSpec& spec_;
    LaunchObservers observers_;
    std::unique_ptr<Chance> chance_;  // with a seed. Then one thread runs every core
    std::atomic<abi::KernelShape> shape_;
    Clock::time_point started_;
    std::atomic<bool> recruited_{false};

    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<uint64_t> epoch_{0};  // counts the changes that may let an idle thread go on
    std::atomic<bool> ended_{false};
    uint32_t taken_blocks_ = 0;
    std::set<uint32_t> given_back_;
    std::vector<uint32_t> block_order_;  // with a seed
    std::vector<Fiber*> resident_;
    uint32_t resident_blocks_ = 0;
    Mailboxes mailboxes_;
    std::array<size_t, 5> counts_{};
    std::vector<Fiber*> at_barrier_;
    uint32_t barrier_cores_ = 0;
    std::atomic<bool> has_polled_{false};
    bool stalled_ = false;
    Stall stall_;

    std::optional<Finding> fault_;
    uint32_t faulted_block_ = UINT32_MAX;
    std::map<CoreId, std::string> output_;
    std::multimap<CoreId, Finding> warnings_;
};

}  // namespace toprope::machine
