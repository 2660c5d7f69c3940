// One core's waits for other cores. A wait on one pipe holds another only once that is ordered after it.
#pragma once

#include <memory>
#include <vector>

#include "check/races/core_order.h"

namespace toprope::check {

// For each core of a block, what is known to have finished there.
using BlockClocks = std::array<Clock, machine::kMostMembers>;

class CrossCoreWaits {
public:
    void clear();

    // What the next instruction on `pipe` may rely on. Pipe::All gives what any pipe has waited for.
    const BlockClocks& known(Pipe pipe) const { return known_[PipeOrder::index(pipe)]; }

    // A wait at `tick`. Returns its `CoreHandover::holds`, which `pass_on` keeps up to date.
    std::shared_ptr<const Clock> add(Pipe pipe, Tick tick, const BlockClocks& covers);

    // Whether a pipe has come to be ordered after a wait that did not hold it before.
    bool can_pass_on(const PipeOrder& order) const;
    void pass_on(const PipeOrder& order);

private:
    struct Wait {
        Tick tick;
        BlockClocks covers;
        std::shared_ptr<Clock> holds;
    };

    struct PipeWaits {
        std::vector<Wait> waits;
        std::array<size_t, abi::kPipeCount> passed{};  // how many of them hold each pipe
    };

    const Wait* next_to_pass(const PipeOrder& order, size_t from, size_t to) const;
    void learn(size_t pipe, const BlockClocks& covers);

    bool is_used_ = false;
    std::array<PipeWaits, abi::kPipeCount> by_pipe_;
    std::array<BlockClocks, abi::kPipeCount> known_{};
};

}  // namespace toprope::check
