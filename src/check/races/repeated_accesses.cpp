#include "check/races/repeated_accesses.h"

namespace toprope::check {

void RepeatedAccesses::learn(Known& known, const Key& key, const machine::Core& core, MemoryLog& memory,
                             const PipeOrder& order) {
    const Pipe pipe = MemoryLog::pipe_of(key.log_index());
    known.rival_count_ = 0;
    for (uint32_t logs = PipeRaces::rivals(core, memory, pipe, MemoryLog::writes(key.log_index()), {nullptr, {}, true});
         logs != 0; logs &= logs - 1) {
        const auto index = static_cast<size_t>(std::countr_zero(logs));
        const AccessLog& log = memory.logs[index];
        if (!log.bounds_.overlaps(key.bytes)) continue;
        const auto add_rival = [&](const Tick& last_tick) {
            known.has_too_many_rivals_ |= known.rival_count_ == known.rivals_.size();
            if (!known.has_too_many_rivals_)
                known.rivals_[known.rival_count_++] = {&last_tick, &order.known(pipe)[index / 2]};
        };
        if (log.older_until_ != 0) add_rival(log.older_until_);
        for (const AccessLog::Entry& entry : log.recent_) {
            if (entry.run.span().overlaps(key.bytes)) add_rival(entry.run.last_tick);
        }
    }
    if (known.has_too_many_rivals_) return;
    known.log_ = &memory.logs[key.log_index()];
    for (AccessLog::Entry& entry : known.log_->recent_) {
        Run& run = entry.run;
        if (run.count == 1 && run.begin == key.bytes.begin && run.end == key.bytes.end && run.source.is_tensor &&
            run.last_tick == order.now())
            known.run_ = &run;
    }
}

}  // namespace toprope::check
