// When the instructions of one core take effect. Usually that is at once, in program order, and this does nothing.
//
// Each pipe becomes a queue while a wait holds it, or for a whole block under a seed. The seed then picks one of the
// orders that the releases and acquires allow, so that a missing one shows in the result.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "machine/gate/instruction.h"
#include "machine/pipes/handover.h"
#include "machine/seed.h"

namespace toprope::machine {

struct Core;

// Whether a call's effect may come later than the call.
enum class Delay : uint8_t {
    Freely,
    OnlyIfHeld,  // an observer looks at the data that it reads
    Never,
};

class Schedule {
public:
    explicit Schedule(Core& core) : core_(core) {}

    void start_block(const Seed& seed);
    bool is_active() const { return is_active_; }
    // Null without a seed.
    Chance* chance() const { return chance_.get(); }
    bool toss() { return chance_ && ((*chance_)() & 1U) != 0; }

    // A pipe is held from a wait that cannot pass yet. Observers hear of what lies behind that only when it runs.
    bool holds(abi::Pipe pipe) const { return queue_of(pipe).is_held(); }
    bool holds_any() const { return is_active_ && std::ranges::any_of(queues_, &Queue::is_held); }
    bool is_replaying() const { return pass_.kind == Pass::Replaying; }

    // These are the gate's.
    bool delays(abi::Pipe pipe, Delay delay) const;
    void add_call(abi::Pipe pipe, const char* name, Site site, std::function<void()> call);
    // Runs the pipe's queue before a call that cannot wait in it. False if the call is to be left out: the launch then
    // ends in a fault, and which one depends on whether the pipe is ever let go.
    bool catch_up(abi::Pipe pipe, const char* name, Site site);
    // Returns whether the instruction takes effect now.
    bool admits(const Instruction& instruction);
    void release(const Release& end);
    void acquire(const Acquire& end);

    // A wait that is issued before its set.
    void add_early_wait(const Acquire& wait);
    // Follows the release. Returns whether there was such a wait.
    bool give_to_early_wait(const Handover& flag);

    // Holds the pipe until `attempt` succeeds. `sleep` returns when it may.
    void add_wait_for_core(abi::Pipe pipe, std::function<bool()> attempt, std::function<void()> sleep);
    // Runs `task` once the pipe has finished what it has been given: before returning, unless it is held.
    void after(abi::Pipe pipe, const char* name, Site site, std::function<void()> task);

    // The scalar unit waits for a pipe, or for all. `needed_by` is for the report if that is for ever.
    void finish(abi::Pipe pipe, const char* needed_by, Site site);
    // For when the scalar unit stands still. Returns whether anything ran.
    bool run_what_can();

private:
    // The first `count` entries that a pipe has been given.
    struct Progress {
        abi::Pipe pipe = abi::Pipe::S;
        uint64_t count = 0;
    };

    struct Entry {
        const char* name = nullptr;
        Site site{};
        std::function<bool()> attempt{};  // false if it has to be tried again
        Progress needs{};
        std::optional<Handover> early_wait{};
        bool lacks_set = false;
        std::function<void()> sleep{};
        uint64_t serial = 0;
        // For a call.
        std::vector<TouchedBytes> reads{};
        std::vector<TouchedBytes> writes{};
        bool is_atomic = false;
        bool may_overtake = false;  // the call before it
    };

    struct Addresses {
        uintptr_t begin = UINTPTR_MAX;
        uintptr_t end = 0;
    };

    struct Queue {
        std::deque<Entry> entries;
        uint64_t finished = 0;
        // Observers have yet to hear of the entries between these two.
        uint64_t late_from = 0;
        uint64_t late_until = 0;
        bool is_running = false;
        uint64_t last_call = 0;  // the count of entries up to it; zero if a barrier has followed
        uint8_t eagerness = 0;
        // Of all its tensors since the last drain: on chip, and in global memory.
        std::array<Addresses, 2> touched{};

        uint64_t issued() const { return finished + entries.size(); }
        bool is_held() const { return late_until > finished; }
    };

    struct Pass {
        enum Kind : uint8_t { Direct, Describing, Replaying };

        Kind kind = Direct;
        Entry* entry = nullptr;  // that is being described
        uint32_t told = 0;       // of the call's instructions, those that observers heard of as it was issued
    };

    Queue& queue_of(abi::Pipe pipe) { return queues_[static_cast<size_t>(pipe)]; }
    const Queue& queue_of(abi::Pipe pipe) const { return queues_[static_cast<size_t>(pipe)]; }
    Progress all_of(abi::Pipe pipe) const { return {pipe, queue_of(pipe).issued()}; }

    void push(abi::Pipe pipe, Entry entry, bool is_late);
    void update_activity();
    void note_touched(const Instruction& instruction);
    void synchronise_automatically(const Instruction& access);
    bool may_overtake(abi::Pipe pipe, const Entry& earlier, const Entry& later) const;
    void let_next_call_overtake(Queue& queue);
    void stir(abi::Pipe pipe);
    void run_held_pipes();

    // These return false where a wait holds the pipe. The second waits for other cores first.
    bool run_until(Progress goal);
    bool wait_until(Progress goal);
    [[noreturn]] void fail_held(const char* needed_by, Site site);

    bool is_active_ = false;
    Core& core_;
    std::unique_ptr<Chance> chance_;
    std::array<Queue, abi::kPipeCount> queues_;
    std::vector<Progress> releases_;  // by token
    uint64_t serial_ = 0;
    Pass pass_;
};

}  // namespace toprope::machine
