#include "check/skipped_launch.h"

#include "base/journal.h"
#include "check/definedness/global_shadow.h"
#include "check/touched.h"
#include "machine/grid/fiber.h"

namespace toprope::check {

class SkippedLaunch::CoreStores {
public:
    explicit CoreStores(SkippedLaunch& launch) : launch_(launch) {}

    void start(machine::Core& core) {
        core_ = &core;
        core.observers.add(*this);
    }

    void on(const Instruction& instruction) {
        if (!instruction.stores()) return;
        for (const TouchedBytes& written : instruction.writes) {
            if (!is_watched(written)) continue;
            for_each_piece(*core_, written, [&](const Interval& piece) {
                GlobalShadow::of(*written.allocation).define_and_store(piece, 0);
            });
        }
    }

    void on(const machine::ThreadAccess& access) {
        if (access.how.kind == abi::ScalarAccess::Kind::Write) define(access.address, access.bytes);
    }

    void on(const machine::ThreadAtomic& atomic) { define(atomic.address, atomic.bytes); }

    void on(const machine::BlockEnded& /*end*/) {
        if (!core_->build.is_instrumented) GlobalShadow::go_blind();
        last_.reset();
        const std::scoped_lock lock(launch_.mutex_);
        launch_.idle_.push_back(this);
    }

private:
    void define(const char* address, uint32_t bytes) {
        if (core_->space_of(address) != abi::Space::Global || core_->fiber->stack().reserves(address)) return;
        if (!last_ || !last_->holds(address, bytes)) last_ = machine::find_allocation(address);
        if (!last_ || !last_->holds(address, bytes)) return;
        const auto begin = static_cast<uint64_t>(address - last_->data);
        GlobalShadow::of(*last_).define_and_store({begin, begin + bytes}, 0);
    }

    SkippedLaunch& launch_;
    const machine::Core* core_ = nullptr;
    machine::AllocationPtr last_;  // that a thread stored to
};

SkippedLaunch::SkippedLaunch() { journal_count(&Tally::skipped_launches); }

SkippedLaunch::~SkippedLaunch() = default;

void SkippedLaunch::on(const machine::BlockBegan& block) {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<CoreStores>(*this)).get());
    idle_.back()->start(block.core);
    idle_.pop_back();
}

}  // namespace toprope::check
