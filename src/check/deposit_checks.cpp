// Writes into the memory of another core of the block.
#include <fmt/format.h>

#include "check/core_checker.h"
#include "machine/grid/launch.h"
#include "machine/report.h"

namespace toprope::check {

void CoreChecker::send_deposit(uint8_t receiver, Deposit deposit) {
    const MemoryLog* const ended = launch_->kept_log({core_->block, receiver});
    if (ended == nullptr) return launch_->leave_deposit({core_->block, receiver}, std::move(deposit));
    for (size_t pipe = 0; pipe < abi::kPipeCount; ++pipe)
        check_deposit(deposit, receiver, *ended, static_cast<Pipe>(pipe));
}

// All that the pipe has logged came before it learnt of the write, so what the sender did not wait for is a race.
void CoreChecker::check_deposit(const Deposit& deposit, uint8_t receiver, const MemoryLog& log, Pipe pipe) {
    const auto name_of = [&](uint8_t member) { return CoreId{core_->block, member}.name(core_->launch->shape()); };
    for (const bool writes : {false, true}) {
        const char* const verb = writes ? "writes" : "reads";
        const auto report = [&](const Run& own, const Interval& overlap) {
            findings_.add(Kind::CoreRace, own.source.where, deposit.run.source.where, [&] {
                return Finding{
                    Kind::CoreRace, own.source.where.place(),
                    fmt::format("{} on {} {} {}, which {} writes with nothing to order the two", own.source.call(),
                                name_of(receiver), verb, names_.describe(*core_, abi::kNoSlot, overlap),
                                name_of(deposit.sender)),
                    fmt::format("wait on PIPE_{1} for a cross-core flag that the writer sets on PIPE_{0}, and "
                                "set one on PIPE_{1} before it writes there again",
                                machine::name_of(deposit.pipe), machine::name_of(pipe))}
                    .with_note(deposit.run.source.where.place(),
                               fmt::format("written here by {}", deposit.run.source.call()));
            });
            return false;
        };
        log.logs[MemoryLog::index(pipe, writes)].search(deposit.run, deposit.known[PipeOrder::index(pipe)], report);
    }
}

void CoreChecker::define_deposit(const Deposit& deposit) {
    for (uint32_t index = 0; index < deposit.run.count; ++index) definedness_.define(deposit.run.piece(index));
    for (const auto& [bytes, origin] : deposit.undefined) definedness_.spoil(bytes, origin);
}

void CoreChecker::take_deposits(bool has_ended) {
    if (!core_->is_mixed) return;
    for (Deposit& deposit : launch_->take_deposits(core_->id()))
        deposits_[{deposit.sender, deposit.pipe}].deposits.push_back(std::move(deposit));
    for (auto& [source, queue] : deposits_) {
        for (size_t index = 0; index < abi::kPipeCount; ++index) {
            const auto pipe = static_cast<Pipe>(index);
            const Tick known = receipts_.known(pipe)[source.first][PipeOrder::index(source.second)];
            for (size_t& taken = queue.taken[index]; taken < queue.deposits.size(); ++taken) {
                const Deposit& deposit = queue.deposits[taken];
                if (!has_ended && known < deposit.run.last_tick) break;
                // The values count from the first wait on any pipe, so that a wrong pipe is only reported as a race.
                pipe == Pipe::All ? define_deposit(deposit) : check_deposit(deposit, core_->member, local_, pipe);
            }
        }
    }
}

}  // namespace toprope::check
