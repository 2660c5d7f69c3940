// Work that needs nothing shared is timed as soon as what it waits for is. Transfers wait in one queue by their start,
// so that the memory serves them in the order that the chip would.
#include "profile/replay.h"

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

namespace toprope::profile {
namespace {

using Step = Event::Kind;

constexpr double kUnknown = -1;

struct PipeState {
    uint32_t next = 0;  // in `events`
    double free_at = 0;
    double done_at = 0;  // later, while data is on its way
    bool is_queued = false;
    std::vector<uint32_t> events;
};

struct CoreState {
    const Trace* trace = nullptr;
    CoreTimes* times = nullptr;
    uint32_t issued = 0;
    double scalar_at = 0;
    bool has_ended = false;
    bool is_listening = false;
    bool listens_across_blocks = false;
    bool skips_next_wait = false;
    std::array<PipeState, abi::kPipeCount> pipes;
    std::vector<uint32_t> marks;  // what each event waits for, where a change alters that
};

class Simulation {
public:
    Simulation(const Recording& recording, const Replay* baseline, const WhatIf& change)
        : recording_(recording),
          timing_(recording.timing),
          baseline_(baseline),
          change_(change),
          l2_(timing_, recording.chip),
          memory_(timing_.memory_bytes_per_us / recording.chip.clock_mhz),
          l2_port_(timing_.l2_bytes_per_us / recording.chip.clock_mhz),
          cores_(recording.traces.size()) {
        result_.cores.resize(cores_.size());
        for (size_t index = 0; index < cores_.size(); ++index)
            prepare(cores_[index], recording.traces[index], result_.cores[index]);
    }

    Replay run() {
        for (uint32_t block = 0; block < recording_.resident_blocks; ++block) start_block(0);
        for (settle(); !queue_.empty() || release_stuck(); settle()) {
            if (queue_.empty()) continue;
            const Pending next = queue_.top();
            queue_.pop();
            if (next.pipe == Pipe::All)
                start_block(next.time);
            else
                serve(next);
        }
        result_.memory_busy_cycles = memory_.busy_cycles();
        result_.l2_busy_cycles = l2_port_.busy_cycles();
        return std::move(result_);
    }

private:
    // A transfer that is ready to start, or with Pipe::All a block that has ended.
    struct Pending {
        double time;
        uint32_t core;
        Pipe pipe;

        bool operator<(const Pending& other) const {
            return std::tie(other.time, other.core, other.pipe) < std::tie(time, core, pipe);
        }
    };

    void prepare(CoreState& core, const Trace& trace, CoreTimes& times) const {
        core.trace = &trace;
        core.times = &times;
        times.events.assign(trace.events.size(), {kUnknown, kUnknown});
        if (baseline_ == nullptr) times.lookups.resize(trace.transfers.size());
        if (!change_.second_buffers) return;
        core.marks.reserve(trace.events.size());
        for (const Event& event : trace.events) core.marks.push_back(event.detail);
        for (const BufferWait& wait : trace.buffer_waits) core.marks[wait.event] = wait.earlier_mark;
    }

    void start_block(double time) {
        if (next_core_ == cores_.size()) return;
        const uint32_t block = cores_[next_core_].trace->core.block;
        for (; next_core_ < cores_.size() && cores_[next_core_].trace->core.block == block; ++next_core_) {
            CoreState& core = cores_[next_core_];
            core.scalar_at = core.times->start = time;
            runnable_.push_back(next_core_);
        }
    }

    // Advances the cores until each waits for the memory or for another.
    void settle() {
        while (!runnable_.empty()) {
            const uint32_t index = runnable_.back();
            runnable_.pop_back();
            if (!advance(index) || listening_.empty()) continue;
            // Only a signal can help those, and `arrival_for` puts back any that it does not.
            const Trace& trace = *cores_[index].trace;
            const auto may_hear = [&](uint32_t other) {
                const bool hears = other != index && (cores_[other].trace->core.block == trace.core.block ||
                                                      cores_[other].listens_across_blocks);
                if (hears) wake(other);
                return hears;
            };
            std::erase_if(listening_, may_hear);
        }
    }

    // For a core that is leaving `listening_`.
    void wake(uint32_t index) {
        cores_[index].is_listening = cores_[index].listens_across_blocks = false;
        runnable_.push_back(index);
    }

    // If that is not known yet, the core listens for it.
    double arrival_for(uint32_t index, const Event& event) {
        CoreState& core = cores_[index];
        const CrossCoreWait& wait = core.trace->cross_core_waits[event.detail];
        if (const double time = arrival_time(wait); time != kUnknown) return time;
        if (std::exchange(core.skips_next_wait, false)) return 0;
        if (!std::exchange(core.is_listening, true)) listening_.push_back(index);
        const uint32_t block = core.trace->core.block;
        core.listens_across_blocks |= wait.meeting_cores != 0 || wait.signals.front().sender.block != block ||
                                      wait.signals.back().sender.block != block;
        return kUnknown;
    }

    // Where traces were cut short, a signal may never come. The cores that wait for one then go on without it.
    bool release_stuck() {
        if (listening_.empty()) return false;
        const auto first =
            std::ranges::min_element(listening_, {}, [&](uint32_t index) { return cores_[index].scalar_at; });
        const uint32_t index = *first;
        listening_.erase(first);
        cores_[index].skips_next_wait = true;
        wake(index);
        return true;
    }

    // Returns whether anything moved.
    bool advance(uint32_t index) {
        CoreState& core = cores_[index];
        bool has_moved = false;
        for (bool moves = true; moves; has_moved |= moves) {
            moves = issue(index);
            for (size_t pipe = 1; pipe < abi::kPipeCount; ++pipe) moves |= run_pipe(index, static_cast<Pipe>(pipe));
        }
        const auto is_idle = [](const PipeState& pipe) { return pipe.next == pipe.events.size(); };
        if (!core.has_ended && core.issued == core.trace->events.size() && std::ranges::all_of(core.pipes, is_idle))
            end_core(index);
        return has_moved;
    }

    void end_core(uint32_t index) {
        CoreState& core = cores_[index];
        double end = core.scalar_at;
        for (const PipeState& pipe : core.pipes) end = std::max(end, pipe.done_at);
        core.has_ended = true;
        core.times->end = core.times->start + (end - core.times->start) * core.trace->scale();
        result_.cycles = std::max(result_.cycles, core.times->end);
        double block_end = 0;
        const uint32_t first = index - core.trace->core.member;
        for (uint32_t other = first; other < cores_.size() && cores_[other].trace->core.block == core.trace->core.block;
             ++other) {
            if (!cores_[other].has_ended) return;
            block_end = std::max(block_end, cores_[other].times->end);
        }
        queue_.push({block_end, index, Pipe::All});
    }

    double awaited_time(const CoreState& core, uint32_t event) const {
        const uint32_t mark = change_.second_buffers ? core.marks[event] : core.trace->events[event].detail;
        return mark == kNoEvent ? 0 : core.times->events[mark].end;
    }

    // Zero for a mark that was not recorded.
    double mark_time(machine::CoreId id, uint32_t serial, std::vector<uint32_t> Trace::* marks) const {
        const auto found = std::ranges::lower_bound(recording_.traces, id, {}, &Trace::core);
        if (found == recording_.traces.end() || found->core != id || serial >= ((*found).*marks).size()) return 0;
        return result_.cores[static_cast<size_t>(found - recording_.traces.begin())]
            .events[((*found).*marks)[serial]]
            .end;
    }

    double arrival_time(const CrossCoreWait& wait) const {
        double latest = 0;
        const auto has_come = [&](double time) {
            latest = std::max(latest, time);
            return time != kUnknown;
        };
        for (const machine::Signal& signal : wait.signals) {
            if (!has_come(mark_time(signal.sender, signal.serial, &Trace::signal_marks))) return kUnknown;
        }
        for (uint32_t block = 0; block < wait.meeting_cores; ++block) {
            if (!has_come(mark_time({block, 0}, wait.meeting, &Trace::meeting_marks))) return kUnknown;
        }
        return latest + timing_.signal_cycles;
    }

    // The scalar unit hands each event to its pipe, whose `start` holds that moment for now.
    bool issue(uint32_t index) {
        CoreState& core = cores_[index];
        const uint32_t first = core.issued;
        for (; core.issued < core.trace->events.size(); ++core.issued) {
            const Event& event = core.trace->events[core.issued];
            const double now = core.scalar_at + event.issue_cycles * change_.fixed_cost;
            CoreTimes::Span& span = core.times->events[core.issued];
            if (event.pipe != Pipe::S) {
                span.start = core.scalar_at = now;
                core.pipes[index_of(event.pipe)].events.push_back(core.issued);
                continue;
            }
            double until = now + event.cycles;
            if (event.kind == Step::Wait || (event.kind == Step::Drain && !change_.no_drains))
                until = awaited_time(core, core.issued);
            if (event.kind == Step::Receive) until = arrival_for(index, event);
            if (until == kUnknown) break;
            span = {now, core.scalar_at = std::max(now, until)};
        }
        return core.issued != first;
    }

    bool run_pipe(uint32_t index, Pipe which) {
        CoreState& core = cores_[index];
        PipeState& pipe = core.pipes[index_of(which)];
        const uint32_t first = pipe.next;
        for (; pipe.next < pipe.events.size() && !pipe.is_queued; ++pipe.next) {
            const uint32_t at = pipe.events[pipe.next];
            const Event& event = core.trace->events[at];
            CoreTimes::Span& span = core.times->events[at];
            const double start = std::max(span.start, pipe.free_at);
            if (event.kind == Step::Transfer) {
                pipe.is_queued = true;
                queue_.push({start, index, which});
                break;
            }
            double end = std::max(start, pipe.done_at);
            if (event.kind == Step::Work) {
                pipe.free_at = end = start + work_cycles(event);
            } else if (event.kind == Step::Wait || event.kind == Step::Receive) {
                const double awaited = event.kind == Step::Wait ? awaited_time(core, at) : arrival_for(index, event);
                if (awaited == kUnknown) break;
                pipe.free_at = end = std::max(start, awaited);
            }
            pipe.done_at = std::max(pipe.done_at, end);
            span = {start, end};
        }
        return pipe.next != first;
    }

    double work_cycles(const Event& event) const {
        const double start = event.pipe == Pipe::V ? timing_.vector_start_cycles : timing_.cube_start_cycles;
        return event.cycles - (change_.no_bank_conflicts ? event.detail : 0) - start * (1 - change_.fixed_cost);
    }

    void serve(const Pending& pending) {
        CoreState& core = cores_[pending.core];
        PipeState& pipe = core.pipes[index_of(pending.pipe)];
        const uint32_t at = pipe.events[pipe.next++];
        const Event& event = core.trace->events[at];
        const Transfer& transfer = core.trace->transfers[event.detail];
        const double start = pending.time;
        if (baseline_ == nullptr)
            core.times->lookups[event.detail] =
                l2_.look_up(transfer, core.trace->buffers[transfer.buffer], pending.core, start);
        const Lookup& lookup =
            (baseline_ != nullptr ? baseline_->cores[pending.core] : *core.times).lookups[event.detail];

        const double bytes = static_cast<double>(transfer.bytes) * transfer.rows;
        const double wasted = change_.aligned_rows ? 0
                                                   : static_cast<double>(misaligned_bytes(timing_, transfer)) *
                                                         (transfer.rows == 1 ? change_.fixed_cost : 1);
        const double waste = 1 + wasted / bytes;
        double alone = pipe_cycles(timing_, transfer, lookup.missed, change_.no_rivals ? 0 : lookup.rivals);
        if (change_.fixed_cost != 1 && alone == timing_.copy_start_cycles)
            alone = std::max(alone * change_.fixed_cost, bytes / timing_.memory_bytes_per_cycle);
        pipe.free_at =
            std::max({start + std::max<double>(event.cycles, alone * waste),
                      memory_.serve(start, lookup.memory_bytes * waste), l2_port_.serve(start, bytes * waste)});
        const double latency = lookup.missed > 0 ? timing_.memory_latency_cycles : timing_.l2_latency_cycles;
        // Time in the memory's queue is part of the way there and back.
        const double arrival = std::max(
            pipe.free_at, start + std::max<double>(event.cycles, alone * waste) + latency * change_.fixed_cost);
        pipe.done_at = std::max(pipe.done_at, arrival);
        pipe.is_queued = false;
        core.times->events[at] = {start, arrival};
        runnable_.push_back(pending.core);
    }

    const Recording& recording_;
    const Timing& timing_;
    const Replay* baseline_;
    WhatIf change_;
    L2Cache l2_;
    Bandwidth memory_;
    Bandwidth l2_port_;
    std::vector<CoreState> cores_;
    uint32_t next_core_ = 0;
    std::vector<uint32_t> runnable_;
    std::vector<uint32_t> listening_;  // for signals
    std::priority_queue<Pending> queue_;
    Replay result_;
};

}  // namespace

Replay replay(const Recording& recording) { return Simulation(recording, nullptr, {}).run(); }

Replay replay(const Recording& recording, const Replay& baseline, const WhatIf& change) {
    return Simulation(recording, &baseline, change).run();
}

}  // namespace toprope::profile
