// Flags, queues, signals, SyncAll and the end of a block.
#include <fmt/format.h>

#include "check/core_checker.h"
#include "check/launch_checker.h"
#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/flags.h"

namespace toprope::check {

using machine::Buffer;
using machine::QueueEvent;

void CoreChecker::flag_set(Pipe from, Pipe to, uint32_t id, Site site) {
    for (const RaisedFlag& raised : raised_) {
        if (!raised.flag.is(from, to, id)) continue;
        findings_.add(Kind::EventMisuse, Where(site), Where(raised.flag.site),
                      [&] { return machine::doubled_flag(raised.flag, site); });
        break;
    }
    raised_.push_back({{from, to, static_cast<uint8_t>(id), site}, {}});
    order_.release(from, raised_.back().promise);
}

void CoreChecker::flag_awaited(Pipe from, Pipe to, uint32_t id, Site /*site*/) {
    const auto raised =
        std::ranges::find_if(raised_, [&](const RaisedFlag& other) { return other.flag.is(from, to, id); });
    order_.acquire(to, raised->promise);
    raised_.erase(raised);
}

// Documented: a mutex does not order a pipe against itself.
void CoreChecker::mutex_locked(Pipe pipe, uint32_t id, Site /*site*/) {
    if (id >= unlocks_.size()) return;
    Clock promise = unlocks_[id].promise;
    if (unlocks_[id].last == pipe) promise[PipeOrder::index(pipe)] = 0;
    order_.acquire(pipe, promise);
}

void CoreChecker::mutex_unlocked(Pipe pipe, uint32_t id) {
    unlocks_.resize(machine::kMutexCount);
    Clock promise;
    order_.release(pipe, promise);
    PipeOrder::join(unlocks_[id].promise, promise);
    unlocks_[id].last = pipe;
}

// Documented: a tensor from AllocTensor may hold anything.
[[gnu::noinline]] void CoreChecker::allocated(uint16_t slot) {
    const Buffer& buffer = core_->local.buffers[slot];
    definedness_.spoil({buffer.begin, buffer.begin + buffer.bytes}, {Where(buffer.changed), Origin::Kind::Tensor});
}

void CoreChecker::claimed(uint32_t begin, uint32_t end, Site site) {
    definedness_.claim({begin, end}, site);
    names_.declare(begin, end, site);
    queue_flags_.resize(core_->local.buffers.size());
}

void CoreChecker::queue(QueueEvent event, uint16_t slot, abi::Handoff pipes) {
    QueueFlags& flags = queue_flags_[slot];
    Clock& promise = event == QueueEvent::Enqueue || event == QueueEvent::Dequeue ? flags.filled : flags.emptied;
    // Documented: a queue never orders a pipe against itself.
    if (pipes.from != pipes.to) {
        if (event == QueueEvent::Enqueue || event == QueueEvent::Free)
            order_.release(pipes.from, promise);
        else
            order_.acquire(pipes.to, promise);
    }
    if (event == QueueEvent::Alloc) allocated(slot);
    if (event != QueueEvent::Free) return;
    const Buffer& buffer = core_->local.buffers[slot];
    if (pipes.from != buffer.consumer || pipes.to != buffer.producer) [[unlikely]]
        report_foreign_free(buffer);
}

// Assumed: a queue of another direction sets another flag than the buffer's next AllocTensor waits for. It is only a
// warning, as the reference does not say what the chip does.
void CoreChecker::report_foreign_free(const Buffer& buffer) {
    if (buffer.state == Buffer::State::Plain) return;
    findings_.add(
        Kind::QueueMisuse, Where(buffer.changed), {},
        [&] {
            return Finding{Kind::QueueMisuse, machine::place_of(buffer.changed),
                           fmt::format("FreeTensor is given {}, which belongs to another queue", name_of(buffer)),
                           "free a tensor with the queue that allocated it"};
        },
        Severity::Warning);
}

void CoreChecker::record_global_accesses() {
    for (const auto& memory : std::span(globals_).first(globals_in_use_)) {
        for (size_t index = 0; index < memory->logs.size(); ++index) {
            memory->logs[index].for_each_since(recorded_until_, [&](const Run& run) {
                runs_.push_back({memory->allocation.get(), run, core_->id(), phase_, MemoryLog::pipe_of(index),
                                 MemoryLog::writes(index)});
            });
        }
    }
    recorded_until_ = order_.now();
}

// The logs keep only the last of repeated accesses, so they are read out at each signal.
void CoreChecker::signal_sent(Pipe pipe, Site /*site*/) {
    record_global_accesses();
    SentSignal signal{pipe, order_.next_tick(), receipts_.known(pipe)};
    Clock& own = signal.covers[core_->member];
    order_.release(pipe, own);
    own[PipeOrder::index(Pipe::S)] = signal.tick;  // the scalar unit issued the signal
    launch_->note_signal(core_->id(), signal);
}

void CoreChecker::signals_received(std::span<const machine::Signal> signals, Pipe pipe, Site /*site*/) {
    record_global_accesses();
    const Tick tick = order_.next_tick();
    const size_t earlier = handovers_.size();
    BlockClocks covers{};
    for (const machine::Signal& signal : signals) {
        const SentSignal sent = launch_->signal(signal);
        if (signal.sender != core_->id()) {
            handovers_.push_back(
                {signal.sender, core_->id(), sent.pipe, sent.tick, sent.covers[signal.sender.member], tick});
        }
        if (signal.sender.block != core_->block) continue;
        for (size_t member = 0; member < covers.size(); ++member) PipeOrder::join(covers[member], sent.covers[member]);
    }
    if (const auto holds = receipts_.add(pipe, tick, covers)) {
        for (Handover& handover : std::span(handovers_).subspan(earlier)) handover.holds = holds;
        order_.watch([this] { pass_on_receipts(); });
    }
    // An answer also proves that the work which this core's own signals stood for has finished.
    order_.acquire(pipe, covers[core_->member]);
    take_deposits(false);
}

void CoreChecker::pass_on_receipts() {
    if (!receipts_.can_pass_on(order_)) return;
    record_global_accesses();
    receipts_.pass_on(order_);
    take_deposits(false);
}

// Every pipe is idle now, so the logs have nothing more to say about this core alone.
void CoreChecker::hand_over_phase() {
    record_global_accesses();
    local_.clear();
    for (const auto& memory : std::span(globals_).first(globals_in_use_)) memory->clear();
    if (!line_flushes_.empty()) line_flushes_.clear();
}

void CoreChecker::sync_all(uint32_t cores) {
    launch_->note_sync_all(cores);
    remember_unflushed();
    hand_over_phase();
    ++phase_;
    for (CoreRun& store : unflushed_) {
        store.phase = phase_;
        runs_.push_back(store);
    }
}

// A raised flag outlives the kernel, and lets a wait in the next one through too early.
void CoreChecker::check_nothing_is_left() {
    for (const RaisedFlag& raised : raised_) {
        const machine::Flags::Pending& flag = raised.flag;
        const std::string event = machine::event_name(flag.from, flag.to);
        findings_.add(
            {Kind::EventMisuse, machine::place_of(flag.site),
             fmt::format("the kernel ends with {} id {} still set, which the next kernel on this core inherits", event,
                         flag.id),
             fmt::format("add WaitFlag<{}>({}) before the kernel ends", event, flag.id)});
    }
    for (const machine::Flags::Pending& lock : core_->flags.locked) {
        findings_.add({Kind::EventMisuse, machine::place_of(lock.site),
                       fmt::format("the kernel ends with mutex {} still locked", lock.id),
                       "each Lock needs an Unlock"});
    }
    for (const Buffer& buffer : core_->local.buffers) {
        if (buffer.state != Buffer::State::Queued) continue;
        findings_.add({Kind::QueueMisuse, machine::place_of(buffer.changed),
                       fmt::format("the kernel ends with {} still in its queue, which leaves the queue's flag set",
                                   name_of(buffer)),
                       "each EnQue needs a DeQue"});
    }
}

void CoreChecker::finished(bool completed) {
    if (completed) {
        take_deposits(true);
        check_nothing_is_left();
        if (core_->is_mixed)
            launch_->keep_log(core_->id(), std::exchange(local_, {}), 1U + core_->launch->shape().vector_cores);
    }
    if (!core_->build.is_instrumented) GlobalShadow::go_blind();
    hand_over_phase();
    std::vector<Finding> findings = findings_.take();
    for (Finding& finding : findings) finding.context = "on " + machine::describe(*core_);
    std::vector<machine::AllocationPtr> used;
    for (const auto& memory : std::span(globals_).first(globals_in_use_)) used.push_back(std::move(memory->allocation));
    globals_in_use_ = 0;
    launch_->collect(core_->id(), std::move(findings), runs_, polls_, handovers_, used);
    handovers_.clear();
    runs_.clear();
    polls_.clear();
    LaunchChecker::recycle(std::unique_ptr<CoreChecker>(this));
}

}  // namespace toprope::check
