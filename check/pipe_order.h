// What each pipe of a core knows to have finished.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "toprope/abi/types.h"

namespace toprope::check {

using abi::Pipe;
using Tick = uint64_t;

// For each pipe: its instructions up to this tick have finished.
using Clock = std::array<Tick, abi::kPipeCount>;

class PipeOrder {
public:
    Tick now() const { return now_; }
    Tick next_tick() { return ++now_; }

    // What the next instruction on `pipe` may rely on. Documented: a pipe does not wait for its own earlier work.
    const Clock& known(Pipe pipe) const { return known_[index(pipe)]; }

    // What a flag that `pipe` sets now promises.
    void release(Pipe pipe, Clock& promise) const {
        promise = known_[index(pipe)];
        promise[index(pipe)] = now_;
    }

    // The scalar unit issues every instruction, so what it has waited for comes before all later ones.
    void acquire(Pipe pipe, const Clock& promise) {
        if (pipe != Pipe::S) return join(known_[index(pipe)], promise);
        for (Clock& clock : known_) join(clock, promise);
    }

    void synchronise(Pipe from, Pipe to) {
        Clock promise;
        release(from, promise);
        acquire(to, promise);
    }

    void barrier(Pipe pipe) {
        if (pipe != Pipe::All)
            known_[index(pipe)][index(pipe)] = now_;
        else
            for (Clock& clock : known_) clock.fill(now_);
    }

    static constexpr size_t index(Pipe pipe) { return static_cast<size_t>(pipe); }

private:
    static void join(Clock& into, const Clock& other) {
        for (size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], other[i]);
    }

    Tick now_ = 0;
    std::array<Clock, abi::kPipeCount> known_{};
};

}  // namespace toprope::check
