// Writes into the memory of another core of the block.
#include <fmt/format.h>

#include "check/core_checker.h"
#include "machine/launch.h"
#include "machine/report.h"

namespace toprope::check {

// All that this core has logged came before it learnt of the write, so what the sender did not wait for is a race.
void CoreChecker::check_deposit(const Deposit& deposit) {
    for (size_t index = 0; index < local_.logs.size(); ++index) {
        const Pipe pipe = MemoryLog::pipe_of(index);
        const char* const verb = MemoryLog::writes(index) ? "writes" : "reads";
        const auto report = [&](const Run& own, const Interval& overlap) {
            findings_.add(Kind::CoreRace, own.source.where, deposit.run.source.where, [&] {
                const std::string sender = CoreId{core_->block, deposit.sender}.name(core_->launch->shape());
                return Finding{Kind::CoreRace, own.source.where.place(),
                               fmt::format("{} {} {}, which {} writes with nothing to order the two", own.source.call(),
                                           verb, names_.describe(*core_, abi::kNoSlot, overlap), sender),
                               fmt::format("wait for a cross-core flag that the writer sets on PIPE_{}, and set one on "
                                           "PIPE_{} before it writes there again",
                                           machine::name_of(deposit.pipe), machine::name_of(pipe))}
                    .with_note(deposit.run.source.where.place(),
                               fmt::format("written here by {}", deposit.run.source.call()));
            });
            return false;
        };
        local_.logs[index].search(deposit.run, deposit.known[PipeOrder::index(pipe)], report);
    }
}

void CoreChecker::take_deposits(bool has_ended) {
    if (!core_->is_mixed) return;
    launch_->take_deposits(core_->id(), deposits_);
    std::erase_if(deposits_, [&](const Deposit& deposit) {
        if (!has_ended && block_clocks_[deposit.sender][PipeOrder::index(deposit.pipe)] < deposit.run.last_tick)
            return false;
        check_deposit(deposit);
        for (uint32_t index = 0; index < deposit.run.count; ++index) definedness_.define(deposit.run.piece(index));
        for (const auto& [bytes, origin] : deposit.undefined) definedness_.spoil(bytes, origin);
        return true;
    });
}

}  // namespace toprope::check
