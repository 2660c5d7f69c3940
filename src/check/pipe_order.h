// What each pipe of a core knows to have finished.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>

#include "toprope/abi/types.h"

namespace toprope::check {

using abi::Pipe;
// A whole number. As a double, clocks are joined with the vector instructions that every CPU has.
using Tick = double;
inline constexpr Tick kNever = std::numeric_limits<Tick>::infinity();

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
        // Whole vectors in and out: a load that spans a narrower store would stall.
        const Clock& known = known_[index(pipe)];
        const Clock& own = kOwn[index(pipe)];
        const Tick now = now_;
        Clock result;
        for (size_t i = 0; i < result.size(); ++i) result[i] = later(known[i], own[i] * now);
        promise = result;
    }

    // The scalar unit issues every instruction, so what it has waited for comes before all later ones.
    void acquire(Pipe pipe, const Clock& promise) {
        if (pipe != Pipe::S)
            join(known_[index(pipe)], promise);
        else
            for (Clock& clock : known_) join(clock, promise);
        tell_watcher();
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
        tell_watcher();
    }

    // It is called whenever a pipe may have come to know more.
    void watch(std::function<void()> watcher) { watcher_ = std::move(watcher); }

    static constexpr size_t index(Pipe pipe) { return static_cast<size_t>(pipe); }

    static void join(Clock& into, const Clock& other) {
        Clock result;
        for (size_t i = 0; i < result.size(); ++i) result[i] = later(into[i], other[i]);
        into = result;
    }

private:
    static constexpr std::array<Clock, abi::kPipeCount> kOwn = [] {
        std::array<Clock, abi::kPipeCount> rows{};
        for (size_t i = 0; i < rows.size(); ++i) rows[i][i] = 1;
        return rows;
    }();

    static Tick later(Tick a, Tick b) { return a > b ? a : b; }

    void tell_watcher() const {
        if (watcher_) [[unlikely]]
            watcher_();
    }

    Tick now_ = 0;
    std::array<Clock, abi::kPipeCount> known_{};
    std::function<void()> watcher_;
};

}  // namespace toprope::check
