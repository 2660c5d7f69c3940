// What the cores of a mixed block write into each other's on-chip memory. The values count from the first wait, on any
// pipe, for a signal that followed the write: so a wrong pipe is only reported as a race.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "check/definedness/global_shadow.h"
#include "machine/core_id.h"

namespace toprope::check {

// One thread runs all the cores of a block, so this needs no lock.
class RemoteValues {
public:
    struct Piece {
        Interval bytes;
        std::optional<Origin> undefined;
    };

    void write(uint8_t sender, uint8_t receiver, const Piece& piece) {
        pending_[receiver][sender].push_back({sent_[sender].size(), piece});
    }

    void signal(uint8_t sender) {
        heard_[sender][sender] = sent_[sender].size() + 1;
        sent_[sender].push_back(heard_[sender]);
    }

    // Calls visit(piece) for those that the signal vouches for, in the order of their writing.
    template <class Visit>
    void receive(uint8_t receiver, const machine::Signal& signal, const Visit& visit) {
        const Counts& vouched = sent_[signal.sender.member].at(signal.serial);
        for (size_t sender = 0; sender < vouched.size(); ++sender) {
            const size_t heard = heard_[receiver][sender] = std::max(heard_[receiver][sender], vouched[sender]);
            for (auto& queue = pending_[receiver][sender]; !queue.empty() && queue.front().next_signal < heard;
                 queue.pop_front())
                visit(queue.front().piece);
        }
    }

private:
    template <class T>
    using ByMember = std::array<T, machine::kMostMembers>;
    using Counts = ByMember<size_t>;  // of each member's signals, how many are known to lie in the past

    struct Pending {
        size_t next_signal;
        Piece piece;
    };

    ByMember<Counts> heard_{};
    ByMember<std::vector<Counts>> sent_;
    ByMember<ByMember<std::deque<Pending>>> pending_;
};

// Those of one launch. Each is kept until all the cores of its block have let go of it.
class LaunchValues {
public:
    explicit LaunchValues(uint32_t launch) : id(launch) {}

    std::shared_ptr<RemoteValues> join(uint32_t block, uint32_t members) {
        const std::scoped_lock lock(mutex_);
        Block& shared = blocks_[block];
        std::shared_ptr<RemoteValues> values = shared.values;
        if (++shared.joined == members) blocks_.erase(block);
        return values;
    }

    const uint32_t id;
    std::atomic<bool> lacks_hooks = false;  // so its accesses through pointers were not seen

private:
    struct Block {
        std::shared_ptr<RemoteValues> values = std::make_shared<RemoteValues>();
        uint32_t joined = 0;
    };

    std::mutex mutex_;
    std::map<uint32_t, Block> blocks_;
};

}  // namespace toprope::check
