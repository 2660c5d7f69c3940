#include "check/launch_checker.h"

#include <fmt/format.h>

#include "base/journal.h"
#include "check/constraints/constraint_checker.h"
#include "check/races/last_stores.h"
#include "check/threads/thread_checker.h"
#include "check/values/non_finite_checker.h"
#include "machine/units/scalar/pointer_hooks.h"

namespace toprope::check {
namespace {

std::atomic<uint32_t> launches{0};

}  // namespace

// The observers of one core. They are reused from block to block, to keep their buffers.
class LaunchChecker::CoreChecks {
public:
    static CoreChecks& take_idle() {
        const std::scoped_lock lock(pool().mutex);
        if (pool().idle.empty()) return *new CoreChecks;
        CoreChecks& checks = *pool().idle.back();
        pool().idle.pop_back();
        return checks;
    }

    void start(LaunchChecker& launch, machine::Core& core) {
        launch_ = &launch;
        core_ = &core;
        names_.clear();
        constraints_.start(core);
        races_.start(launch.races_, core);
        definedness_.start(launch.values_, core);
        threads_.start(launch.races_.thread_totals, core);
        modes_.start(launch.modes_, core);
        if (launch.follows_non_finite_) {
            non_finite_.start(core);
            core.observers.add(non_finite_);  // first, so that it sees a store while its pages are locked
        }
        core.observers.add(constraints_);
        core.observers.add(races_);
        core.observers.add(definedness_);
        core.observers.add(threads_);
        core.observers.add(*this);
    }

    void on(const machine::Claimed& claim) { names_.declare(claim.begin, claim.end, claim.site); }

    void on(const machine::BlockEnded& /*end*/) {
        if (std::vector<Finding> findings = findings_.take(); !findings.empty()) {
            for (Finding& finding : findings) finding.context = "on " + machine::describe(*core_);
            const std::scoped_lock lock(launch_->mutex_);
            launch_->findings_[core_->id()] = std::move(findings);
        }
        const std::scoped_lock lock(pool().mutex);
        pool().idle.push_back(this);
    }

private:
    struct Pool {
        std::mutex mutex;
        std::vector<CoreChecks*> idle;
    };

    static Pool& pool() {
        static auto* const instance = new Pool;
        return *instance;
    }

    LaunchChecker* launch_ = nullptr;
    const machine::Core* core_ = nullptr;
    Findings findings_;
    TensorNames names_;
    ConstraintChecker constraints_{findings_};
    ModeChecker modes_{findings_};
    NonFiniteChecker non_finite_{findings_};
    RaceChecker races_{names_, findings_};
    DefinednessChecker definedness_{names_, findings_};
    ThreadChecker threads_{races_, definedness_, names_, findings_};
};

LaunchChecker::LaunchChecker(const machine::LaunchSpec& spec, HostOrder& host_order)
    : spec_(spec),
      host_order_(host_order),
      values_(++launches),
      modes_(spec),
      follows_non_finite_(is_non_finite_check_requested()) {
    races_.accesses.launch = values_.id;
    machine::count_checked_launch();
}

void LaunchChecker::on(const machine::BlockBegan& block) {
    machine::watch_addresses(block.core.local.ub);
    CoreChecks::take_idle().start(*this, block.core);
}

void LaunchChecker::on(const machine::LaunchEnded& end) {
    races_.accesses.shape = end.shape;
    if (values_.lacks_hooks) machine::count_launch_without_hooks();
    const bool is_whole = end.faulted_block >= spec_.blocks;  // a fault cuts the others short
    if (is_whole) find_core_races(races_.accesses, of_launch_);
    std::vector<Finding> of_launch = of_launch_.take();
    // Whether a core also saw an old value in a race depends on the threads' timing.
    const auto is_repeated = [&](const Finding& finding) {
        return finding.kind == Kind::CoreRace && std::ranges::any_of(of_launch, [&](const Finding& other) {
                   return other.kind == finding.kind && other.severity == finding.severity &&
                          other.place == finding.place;
               });
    };
    for (const auto& [core, findings] : findings_) {
        if (core.block > end.faulted_block) break;
        for (const Finding& finding : findings | std::views::filter(std::not_fn(is_repeated))) machine::report(finding);
    }
    if (!is_whole) return;
    modes_.leave();
    keep_stores(races_.accesses, spec_.blocks);
    for (Finding& finding : of_launch) {
        finding.context = fmt::format("in {}", spec_.name);
        machine::report(finding);
    }
    tell_host_order();
}

void LaunchChecker::tell_host_order() {
    auto run = races_.accesses.runs.begin();
    for (const auto& [serial, allocation] : races_.used) {
        StreamUse use{spec_.name, spec_.caller != nullptr ? Where(spec_.caller) : Where(spec_.site), spec_.stream,
                      spec_.ticket};
        for (; run != races_.accesses.runs.end() && run->allocation == allocation.get(); ++run)
            (run->writes ? use.writes : use.reads).push_back(run->run);
        host_order_.use(*allocation, std::move(use));
    }
}

}  // namespace toprope::check
