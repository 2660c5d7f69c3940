#include "machine/grid/cross_core_signals.h"

#include <fmt/format.h>

#include "machine/grid/launch.h"
#include "machine/pipes/flags.h"
#include "machine/report.h"

namespace toprope::machine {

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
    if (pipe == abi::Pipe::All) drain_pipes(core, site);
    if ((core.flags.blocked_pipes & (1U << static_cast<unsigned>(pipe))) != 0)
        fail_blocked_pipe(core, pipe, "this signal to another core", site);
    core.publish_stores();
    if (core.observer != nullptr) core.observer->signal_sent(pipe, site);
    return {core.id(), core.signals_sent++, site};
}

void accept(Core& core, std::span<const Signal> signals, Site site, abi::Pipe pipe) {
    if (core.observer != nullptr) core.observer->signals_received(signals, pipe, site);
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

void receive(Core& core, const Channel& channel, const char* call, int32_t id, Site site, abi::Pipe pipe) {
    auto lock = core.launch->lock();
    Mailbox& box = core.launch->mailboxes().boxes[channel];
    while (box.deliveries.empty()) {
        if (std::ranges::find(box.waiting, core.fiber) == box.waiting.end()) box.waiting.push_back(core.fiber);
        core.launch->sleep(*core.fiber, lock, call, id, site);
    }
    const Delivery delivery = std::move(box.deliveries.front());
    box.deliveries.pop_front();
    lock.unlock();
    accept(core, *delivery, site, pipe);
}

}  // namespace toprope::machine
