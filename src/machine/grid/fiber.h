// A stack and a core's memory, which run one block after another. A fiber never moves between threads during a launch.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <boost/context/fiber.hpp>
#include <memory>
#include <span>

#include "machine/call_paths.h"
#include "machine/core.h"
#include "machine/grid/sanitizers.h"
#include "machine/memory/mapping.h"
#include "machine/units/simt/block.h"

namespace toprope::machine {

// The calls that a signal has interrupted, innermost first.
struct Frames {
    static constexpr size_t kMost = 32;

    std::array<const void*, kMost> instructions{};
    size_t count = 0;

    std::span<const void* const> all() const { return std::span(instructions).first(count); }
};

// What a core waits for, for the report if that never comes.
struct Wait {
    enum class For : uint8_t {
        Signal,
        AllCores,  // by signals
        Barrier,   // for all cores too, and only the last of them ends it
        Request,   // such a core is never the cause of a deadlock
    };

    Site site{};
    const char* call = "";
    For what = For::Signal;
    int32_t id = -1;  // the flag, if the call has one
    const char* remedy = "each wait needs a matching call on another core";
    abi::Pipe pipe = abi::Pipe::S;  // any other holds only itself
};

inline constexpr const char* kSyncAllRemedy = "every core must call SyncAll equally often, even one that has no work";

class Fiber {
public:
    enum class State : uint8_t {
        Ready,
        Spinning,  // runs in a circle that only a store from elsewhere can end
        Blocked,
        Faulted,
        Done,
    };

    explicit Fiber(const Architecture& architecture);

    // From a pool, so that a launch pays only for the cores that are resident at once.
    static std::unique_ptr<Fiber> acquire(const Architecture& architecture);
    static void recycle(std::unique_ptr<Fiber> fiber);
    // Frees one whose kernel was cut short, without unwinding it.
    static void discard(std::unique_ptr<Fiber> fiber);

    // The scheduler's side.
    void start(Launch& launch, CoreId id);
    void resume();
    // A crash leaves its finding to be built here, off the signal's stack.
    void finish_crash();
    // The calls that a blocked or spinning core is in, innermost first. From any thread, with the launch's lock.
    std::vector<const void*> waiting_calls();

    // The core's side.
    // Sets the variables that tell the kernel which core it is on.
    void publish_identity() const;
    void suspend();
    void yield(Site site);
    // Under a seed, may let the other cores run first.
    void give_way();
    // `execution_state` is a hash of all that decides what the core does next, apart from memory.
    void take_turn(Site site, uint64_t execution_state);
    // For `waiting_calls`. With the launch's lock.
    void note_calls();
    [[noreturn]] void abandon(Finding finding);

    struct Crash {
        int signal = 0;
        const void* address = nullptr;
        Frames frames{};
    };
    [[noreturn]] void abandon(const Crash& crash);

    const GuardedMapping& stack() const { return stack_; }
    const GuardedMapping& on_chip() const { return on_chip_; }

    Core core;
    simt::Block threads{*this};
    std::atomic<State> state{State::Done};
    std::atomic<pthread_t> running_on{};  // zero while it is suspended
    Wait wait;                            // while it is blocked. Otherwise only the site counts: that of its last turn
    bool was_woken = false;
    bool has_read_clock = false;  // since its last turn; then it may give up waiting
    bool is_let_past = false;     // woken with nothing to take: its scalar unit is to leave the wait to the pipe
    uint32_t blocks_in_hand = 0;  // those that follow the core's own, which it has taken ahead
    // The other cores of a mixed block, until the thread's scheduler takes them over.
    std::vector<std::unique_ptr<Fiber>> companions;

private:
    void run_blocks();
    void prepare_block();
    void run_block();
    bool repeats_itself(uint64_t execution_state);

    GuardedMapping stack_;
    GuardedMapping on_chip_;
    boost::context::fiber self_;
    boost::context::fiber scheduler_;
    [[no_unique_address]] StackSwitches switches_;
    Crash crash_;
    bool is_asked_for_calls_ = false;
    std::vector<const void*> waiting_calls_;

    struct Snapshot {
        uint64_t stack = 0;
        uint64_t memory = 0;
    };
    std::array<Snapshot, 16> history_{};
    size_t yields_ = 0;
};

}  // namespace toprope::machine
