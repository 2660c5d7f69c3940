#include "check/launch_checker.h"

#include <fmt/format.h>

#include "check/core_checker.h"
#include "check/hooks.h"
#include "check/last_stores.h"

namespace toprope::check {
namespace {

struct Pool {
    std::mutex mutex;
    std::vector<std::unique_ptr<CoreChecker>> idle;
};

Pool& pool() {
    static auto* const instance = new Pool;
    return *instance;
}

std::unique_ptr<CoreChecker> idle_checker() {
    const std::scoped_lock lock(pool().mutex);
    if (pool().idle.empty()) return std::make_unique<CoreChecker>();
    std::unique_ptr<CoreChecker> checker = std::move(pool().idle.back());
    pool().idle.pop_back();
    return checker;
}

}  // namespace

LaunchChecker::LaunchChecker(const machine::LaunchSpec& spec, HostOrder& host_order)
    : spec_(spec), host_order_(host_order) {
    static std::atomic<uint32_t> launches{0};
    accesses_.launch = ++launches;
    machine::count_checked_launch();
}

machine::CoreObserver* LaunchChecker::core_started(machine::Core& core) {
    watch_addresses(core.local.ub);
    std::unique_ptr<CoreChecker> checker = idle_checker();
    checker->start(*this, core);
    return checker.release();  // it gives itself back when its block ends
}

void LaunchChecker::recycle(std::unique_ptr<CoreChecker> checker) {
    const std::scoped_lock lock(pool().mutex);
    pool().idle.push_back(std::move(checker));
}

void LaunchChecker::note_sync_all(uint32_t cores) {
    const std::scoped_lock lock(mutex_);
    accesses_.synchronised_cores = std::max(accesses_.synchronised_cores, cores);
}

void LaunchChecker::note_signal(CoreId sender, const SentSignal& signal) {
    const std::scoped_lock lock(mutex_);
    signals_[sender].push_back(signal);
}

SentSignal LaunchChecker::signal(const machine::Signal& which) {
    const std::scoped_lock lock(mutex_);
    return signals_[which.sender].at(which.serial);
}

void LaunchChecker::leave_deposit(CoreId receiver, Deposit deposit) {
    const std::scoped_lock lock(mutex_);
    deposits_[receiver].push_back(std::move(deposit));
}

std::vector<Deposit> LaunchChecker::take_deposits(CoreId receiver) {
    const std::scoped_lock lock(mutex_);
    auto left = deposits_.extract(receiver);
    return left ? std::move(left.mapped()) : std::vector<Deposit>();
}

void LaunchChecker::keep_log(CoreId ended, MemoryLog log, uint32_t members) {
    const std::scoped_lock lock(mutex_);
    kept_logs_.emplace(ended, std::move(log));
    const auto first = kept_logs_.lower_bound({ended.block, 0});
    const auto end = kept_logs_.lower_bound({ended.block, machine::kMostMembers});
    if (std::distance(first, end) == members) kept_logs_.erase(first, end);
}

const MemoryLog* LaunchChecker::kept_log(CoreId core) {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_logs_.find(core);
    return found == kept_logs_.end() ? nullptr : &found->second;
}

void LaunchChecker::collect(CoreId core, std::vector<Finding> findings, std::span<const CoreRun> runs,
                            std::span<const Poll> polls, std::span<const Handover> handovers,
                            std::span<const machine::AllocationPtr> used) {
    const std::scoped_lock lock(mutex_);
    if (!findings.empty()) findings_[core] = std::move(findings);
    accesses_.runs.insert(accesses_.runs.end(), runs.begin(), runs.end());
    accesses_.polls.insert(accesses_.polls.end(), polls.begin(), polls.end());
    accesses_.handovers.insert(accesses_.handovers.end(), handovers.begin(), handovers.end());
    for (const machine::AllocationPtr& allocation : used) used_.try_emplace(allocation->serial, allocation);
}

void LaunchChecker::finished(abi::KernelShape shape, uint32_t last_block) {
    accesses_.shape = shape;
    for (const auto& [core, findings] : findings_) {
        if (core.block > last_block) break;
        for (const Finding& finding : findings) machine::report(finding);
    }
    if (last_block < spec_.blocks) return;  // a fault cut the others short
    find_core_races(accesses_, of_launch_);
    keep_stores(accesses_, spec_.blocks);
    for (Finding& finding : of_launch_.take()) {
        finding.context = fmt::format("in {}", spec_.name);
        machine::report(finding);
    }
    tell_host_order();
}

void LaunchChecker::tell_host_order() {
    auto run = accesses_.runs.begin();
    for (const auto& [serial, allocation] : used_) {
        StreamUse use{spec_.name, spec_.caller != nullptr ? Where(spec_.caller) : Where(spec_.site), spec_.stream,
                      spec_.ticket};
        for (; run != accesses_.runs.end() && run->allocation == allocation.get(); ++run)
            (run->writes ? use.writes : use.reads).push_back(run->run);
        host_order_.use(*allocation, std::move(use));
    }
}

}  // namespace toprope::check
