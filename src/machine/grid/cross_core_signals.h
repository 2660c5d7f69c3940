// Signals between the cores of a launch. Every way that cores wait for each other by hardware is built from these.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/finding.h"
#include "machine/core_id.h"

namespace toprope::machine {

struct Core;
class Fiber;
struct Wait;

// Names a queue of signals. `number` means what the purpose needs it to.
struct Channel {
    enum class Purpose : uint8_t { Flag, DirectFlag, FlagOfKind, FlagOfPair, FlagOfVectors, SyncAll, Slot, Turn };

    Purpose purpose;
    CoreId core;
    uint32_t number;

    auto operator<=>(const Channel&) const = default;
};

// The signals that together let one wait go on.
using Delivery = std::shared_ptr<const std::vector<Signal>>;

struct Mailbox {
    std::deque<Delivery> deliveries;
    std::vector<Fiber*> waiting;
};

// A vector core's request to the cube core of its block.
struct CubeCall {
    void (*work)(void* context);
    void* context;
    Signal asked;
    Signal answered{};
    bool is_done = false;
};

struct Mailboxes {
    std::map<Channel, Mailbox> boxes;
    // For a channel that several cores must signal: the rounds that some of them have.
    struct Gathering {
        std::deque<std::vector<Signal>> rounds;
        std::map<CoreId, uint32_t> ahead;  // how many of those each has signalled in
    };
    std::map<Channel, Gathering> gatherings;
    std::map<uint32_t, std::deque<CubeCall*>> cube_calls;  // by block
    // Only under a checker: each core's last SyncAll.
    struct Attendance {
        uint32_t count = 0;
        bool is_inside = false;
        Site site;
    };
    std::map<CoreId, Attendance> attendances;

    // For a launch that has ended.
    std::vector<Finding> unconsumed_flags(abi::KernelShape shape) const;
    // Whether no signal is waiting for its like from other blocks.
    bool awaits_only_blocks() const;
};

// The scalar unit waits for `pipe` to finish what it has been given, and signals that. Pipe::All stands for every pipe.
Signal new_signal(Core& core, abi::Pipe pipe, Site site);
// The same where only the pipe waits: if it is held, `send` runs later.
void signal_after(Core& core, abi::Pipe pipe, Site site, std::function<void(const Signal&)> send);
// Orders the later instructions of `pipe` after the signals. The scalar unit issues those of every pipe.
void accept(Core& core, std::span<const Signal> signals, Site site, abi::Pipe pipe = abi::Pipe::S);

// Adds the signal to its round. Once `senders` cores have, returns the round; until then, null.
Delivery gather(Core& core, const Channel& channel, const Signal& signal, uint32_t senders);
// Returns how many deliveries now wait there.
size_t deliver(Core& core, const Channel& channel, const Delivery& delivery);
// Takes the oldest delivery, waiting for one if need be.
void receive(Core& core, const Channel& channel, const Wait& wait);

}  // namespace toprope::machine
