// Signals, SyncAll, writes into another core of the block, and the end of a block.
#include <fmt/format.h>

#include "check/races/race_checker.h"
#include "machine/grid/launch.h"
#include "machine/report.h"

namespace toprope::check {

void RaceChecker::record_global_accesses() {
    for (const auto& memory : globals()) {
        for (size_t index = 0; index < memory->logs.size(); ++index) {
            memory->logs[index].for_each_since(recorded_until_, [&](const Run& run) {
                accesses_.runs.push_back({memory->allocation.get(), run, core_->id(), phase_, MemoryLog::pipe_of(index),
                                          MemoryLog::writes(index)});
            });
        }
    }
    recorded_until_ = order_.now();
}

// The logs keep only the last of repeated accesses, so they are read out at each signal.
void RaceChecker::on(const machine::SignalSent& sent) {
    const Pipe pipe = sent.pipe;
    record_global_accesses();
    SentSignal signal{pipe, order_.next_tick(), waits_.known(pipe)};
    Clock& own = signal.covers[core_->member];
    order_.release(pipe, own);
    own[PipeOrder::index(Pipe::S)] = signal.tick;  // the scalar unit issued the signal
    launch_->note_signal(core_->id(), signal);
}

void RaceChecker::on(const machine::SignalsReceived& received) {
    record_global_accesses();
    const Tick tick = order_.next_tick();
    cache_.note_wait();
    const size_t earlier = accesses_.handovers.size();
    BlockClocks covers{};
    for (const machine::Signal& signal : received.signals) {
        const SentSignal sent = launch_->signal(signal);
        if (signal.sender != core_->id()) {
            accesses_.handovers.push_back(
                {signal.sender, core_->id(), sent.pipe, sent.tick, sent.covers[signal.sender.member], tick});
        }
        if (signal.sender.block != core_->block) continue;
        for (size_t member = 0; member < covers.size(); ++member) PipeOrder::join(covers[member], sent.covers[member]);
    }
    if (const auto holds = waits_.add(received.pipe, tick, covers)) {
        for (CoreHandover& handover : std::span(accesses_.handovers).subspan(earlier)) handover.holds = holds;
        order_.watch([this] { pass_on_waits(); });
    }
    // An answer also proves that the work which this core's own signals stood for has finished.
    order_.acquire(received.pipe, covers[core_->member]);
    take_remote_writes(false);
}

void RaceChecker::pass_on_waits() {
    if (!waits_.can_pass_on(order_)) return;
    record_global_accesses();
    waits_.pass_on(order_);
    take_remote_writes(false);
}

// Every pipe is idle now, so the logs have nothing more to say about this core alone.
void RaceChecker::hand_over_phase() {
    record_global_accesses();
    local_.clear();
    for (const auto& memory : globals()) memory->clear();
}

void RaceChecker::on(const machine::AllCoresMet& meeting) {
    launch_->note_sync_all(meeting.cores);
    hand_over_phase();
    cache_.begin_phase(++phase_);
}

void RaceChecker::send_remote_write(const Instruction& instruction, const TouchedBytes& written, const Run& run) {
    const uint8_t receiver = written.member;
    const RemoteWrite write{core_->member, instruction.pipe, run, waits_.known(instruction.pipe)[receiver]};
    const MemoryLog* const ended = launch_->kept_log({core_->block, receiver});
    if (ended == nullptr) return launch_->leave_remote_write({core_->block, receiver}, write);
    for (size_t pipe = 0; pipe < abi::kPipeCount; ++pipe)
        check_remote_write(write, receiver, *ended, static_cast<Pipe>(pipe));
}

// All that the pipe has logged came before it learnt of the write, so what the sender did not wait for is a race.
void RaceChecker::check_remote_write(const RemoteWrite& write, uint8_t receiver, const MemoryLog& log, Pipe pipe) {
    const auto name_of = [&](uint8_t member) { return CoreId{core_->block, member}.name(core_->launch->shape()); };
    for (const bool writes : {false, true}) {
        const char* const verb = writes ? "writes" : "reads";
        const auto report = [&](const Run& own, const Interval& overlap) {
            findings_.add(Kind::CoreRace, own.source.where, write.run.source.where, [&] {
                return Finding{
                    Kind::CoreRace, own.source.where.place(),
                    fmt::format("{} on {} {} {}, which {} writes with nothing to order the two", own.source.call(),
                                name_of(receiver), verb, names_.describe(*core_, abi::kNoSlot, overlap),
                                name_of(write.sender)),
                    fmt::format("wait on PIPE_{1} for a cross-core flag that the writer sets on PIPE_{0}, and "
                                "set one on PIPE_{1} before it writes there again",
                                machine::name_of(write.pipe), machine::name_of(pipe))}
                    .with_note(write.run.source.where.place(),
                               fmt::format("written here by {}", write.run.source.call()));
            });
            return false;
        };
        log.logs[MemoryLog::index(pipe, writes)].search(write.run, write.known[PipeOrder::index(pipe)], report);
    }
}

void RaceChecker::take_remote_writes(bool has_ended) {
    if (!core_->is_mixed) return;
    for (const RemoteWrite& write : launch_->take_remote_writes(core_->id()))
        remote_writes_[{write.sender, write.pipe}].writes.push_back(write);
    for (auto& [source, queue] : remote_writes_) {
        for (size_t index = 0; index < abi::kPipeCount; ++index) {
            const auto pipe = static_cast<Pipe>(index);
            const Tick known = waits_.known(pipe)[source.first][PipeOrder::index(source.second)];
            for (size_t& taken = queue.taken[index]; taken < queue.writes.size(); ++taken) {
                const RemoteWrite& write = queue.writes[taken];
                if (!has_ended && known < write.run.last_tick) break;
                check_remote_write(write, core_->member, local_, pipe);
            }
        }
    }
}

void RaceChecker::on(const machine::BlockEnded& end) {
    if (end.is_complete && core_->is_mixed) {
        take_remote_writes(true);
        launch_->keep_log(core_->id(),
                          std::exchange(local_, {.allocation = nullptr, .logs = {}, .shape = local_.shape}),
                          1U + core_->launch->shape().vector_cores);
    }
    hand_over_phase();
    cache_.end_block();
    std::vector<machine::AllocationPtr> used;
    for (const auto& memory : globals()) used.push_back(std::move(memory->allocation));
    globals_in_use_ = 0;
    launch_->collect(accesses_, used);
}

}  // namespace toprope::check
