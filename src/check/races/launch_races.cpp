#include "check/races/launch_races.h"

namespace toprope::check {

void LaunchRaces::note_sync_all(uint32_t cores) {
    const std::scoped_lock lock(mutex_);
    accesses.synchronised_cores = std::max(accesses.synchronised_cores, cores);
}

void LaunchRaces::note_signal(CoreId sender, const SentSignal& signal) {
    const std::scoped_lock lock(mutex_);
    signals_[sender].push_back(signal);
}

SentSignal LaunchRaces::signal(const machine::Signal& which) {
    const std::scoped_lock lock(mutex_);
    return signals_[which.sender].at(which.serial);
}

void LaunchRaces::leave_remote_write(CoreId receiver, const RemoteWrite& write) {
    const std::scoped_lock lock(mutex_);
    remote_writes_[receiver].push_back(write);
}

std::vector<RemoteWrite> LaunchRaces::take_remote_writes(CoreId receiver) {
    const std::scoped_lock lock(mutex_);
    auto left = remote_writes_.extract(receiver);
    return left ? std::move(left.mapped()) : std::vector<RemoteWrite>();
}

void LaunchRaces::keep_log(CoreId ended, MemoryLog log, uint32_t members) {
    const std::scoped_lock lock(mutex_);
    kept_logs_.emplace(ended, std::move(log));
    const auto first = kept_logs_.lower_bound({ended.block, 0});
    const auto end = kept_logs_.lower_bound({ended.block, machine::kMostMembers});
    if (std::distance(first, end) == members) kept_logs_.erase(first, end);
}

const MemoryLog* LaunchRaces::kept_log(CoreId core) {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_logs_.find(core);
    return found == kept_logs_.end() ? nullptr : &found->second;
}

void LaunchRaces::collect(CoreAccesses& of_core, std::span<const machine::AllocationPtr> allocations) {
    const std::scoped_lock lock(mutex_);
    accesses.take(of_core);
    for (const machine::AllocationPtr& allocation : allocations) used.try_emplace(allocation->serial, allocation);
}

}  // namespace toprope::check
