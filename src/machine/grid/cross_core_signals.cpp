#include "machine/grid/cross_core_signals.h"

#include <fmt/format.h>

#include "machine/grid/launch.h"
#include "machine/pipes/order.h"
#include "machine/report.h"

namespace toprope::machine {
namespace {

constexpr const char* kSignalName = "this signal to another core";

Signal number_signal(Core& core, abi::Pipe pipe, Site site) {
    core.publish_stores();
    core.observers.tell(SignalSent{pipe, site});
    return {core.id(), core.signals_sent++, site};
}

// Needs the lock. If there is none, the next delivery wakes the core.
bool has_delivery(Core& core, Mailbox& box) {
    if (box.deliveries.empty() && std::ranges::find(box.waiting, core.fiber) == box.waiting.end())
        box.waiting.push_back(core.fiber);
    return !box.deliveries.empty();
}

void take_delivery(Core& core, Mailbox& box, const Wait& wait, std::unique_lock<std::mutex> lock) {
    const Delivery delivery = std::move(box.deliveries.front());
    box.deliveries.pop_front();
    lock.unlock();
    accept(core, *delivery, wait.site, wait.pipe);
}

void leave_wait_to_pipe(Core& core, Mailbox& box, const Wait& wait) {
    const auto attempt = [&core, &box, wait] {
        auto lock = core.launch->lock();
        if (!has_delivery(core, box)) return false;
        take_delivery(core, box, wait, std::move(lock));
        return true;
    };
    Wait of_whole_core = wait;
    of_whole_core.pipe = abi::Pipe::S;
    const auto sleep = [&core, &box, of_whole_core] {
        auto lock = core.launch->lock();
        if (!has_delivery(core, box)) core.launch->sleep(*core.fiber, lock, of_whole_core);
    };
    core.schedule.add_wait_for_core(wait.pipe, attempt, sleep);
}

}  // namespace

std::vector<Finding> Mailboxes::unconsumed_flags(abi::KernelShape shape) const {
    std::vector<Finding> findings;
    for (const auto& [channel, box] : boxes) {
        const bool is_flag =
            channel.purpose == Channel::Purpose::Flag || channel.purpose == Channel::Purpose::DirectFlag;
        if (!is_flag || box.deliveries.empty()) continue;
        const Place place = place_of(box.deliveries.back()->front().site);
        if (std::ranges::find(findings, place, &Finding::place) != findings.end()) continue;
        findings.push_back({Kind::EventMisuse, place,
                            fmt::format("cross-core flag {} is raised here, and {} never consumes it, which lets a "
                                        "wait in the next kernel through too early",
                                        channel.number, channel.core.name(shape)),
                            "each CrossCoreSetFlag needs a CrossCoreWaitFlag on every core that it reaches"});
    }
    return findings;
}

bool Mailboxes::awaits_only_blocks() const {
    return std::ranges::none_of(gatherings, [](const auto& entry) {
        return entry.first.purpose == Channel::Purpose::FlagOfKind && !entry.second.rounds.empty();
    });
}

Signal new_signal(Core& core, abi::Pipe pipe, Site site) {
    if (pipe == abi::Pipe::All)
        drain_pipes(core, site);
    else
        core.schedule.finish(pipe, kSignalName, site);
    return number_signal(core, pipe, site);
}

void signal_after(Core& core, abi::Pipe pipe, Site site, std::function<void(const Signal&)> send) {
    if (!core.schedule.is_active()) return send(number_signal(core, pipe, site));
    core.schedule.after(pipe, kSignalName, site,
                        [&core, pipe, site, run = std::move(send)] { run(number_signal(core, pipe, site)); });
    core.fiber->give_way();
}

void accept(Core& core, std::span<const Signal> signals, Site site, abi::Pipe pipe) {
    core.observers.tell(SignalsReceived{signals, pipe, site});
}

Delivery gather(Core& core, const Channel& channel, const Signal& signal, uint32_t senders) {
    const auto lock = core.launch->lock();
    Mailboxes::Gathering& gathering = core.launch->mailboxes().gatherings[channel];
    const uint32_t round = gathering.ahead[signal.sender]++;
    if (round == gathering.rounds.size()) gathering.rounds.emplace_back();
    gathering.rounds[round].push_back(signal);
    if (gathering.rounds.front().size() < senders) return nullptr;
    std::ranges::sort(gathering.rounds.front(), {}, &Signal::sender);
    Delivery delivery = std::make_shared<const std::vector<Signal>>(std::move(gathering.rounds.front()));
    gathering.rounds.pop_front();
    for (auto& [sender, rounds] : gathering.ahead) --rounds;
    return delivery;
}

size_t deliver(Core& core, const Channel& channel, const Delivery& delivery) {
    const auto lock = core.launch->lock();
    Mailbox& box = core.launch->mailboxes().boxes[channel];
    box.deliveries.push_back(delivery);
    for (Fiber* fiber : std::exchange(box.waiting, {})) core.launch->wake(*fiber);
    return box.deliveries.size();
}

void receive(Core& core, const Channel& channel, const Wait& wait) {
    auto lock = core.launch->lock();
    Mailbox& box = core.launch->mailboxes().boxes[channel];
    const bool is_by_pipe = wait.pipe != abi::Pipe::S;
    bool goes_past = is_by_pipe && (core.schedule.holds(wait.pipe) || (box.deliveries.empty() && core.schedule.toss()));
    while (!goes_past && !has_delivery(core, box)) {
        core.launch->sleep(*core.fiber, lock, wait);
        goes_past = std::exchange(core.fiber->is_let_past, false);
    }
    if (!goes_past) return take_delivery(core, box, wait, std::move(lock));
    lock.unlock();
    leave_wait_to_pipe(core, box, wait);
}

}  // namespace toprope::machine
