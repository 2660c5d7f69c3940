// Races between the pipes of one core, in UB and through global memory.
#pragma once

#include <array>
#include <bit>

#include "check/access_log.h"
#include "check/findings.h"
#include "machine/core.h"

namespace toprope::check {

// All that one core has done to one memory.
struct MemoryLog {
    machine::AllocationPtr allocation;  // null for UB
    std::array<AccessLog, 2 * abi::kPipeCount> logs;
    uint32_t used = 0;  // one bit for each log

    static constexpr size_t index(Pipe pipe, bool writes) { return 2 * PipeOrder::index(pipe) + (writes ? 1 : 0); }
    static constexpr Pipe pipe_of(size_t index) { return static_cast<Pipe>(index / 2); }
    static constexpr bool writes(size_t index) { return index % 2 != 0; }

    void add(Pipe pipe, bool is_write, const Run& run) {
        used |= 1U << index(pipe, is_write);
        logs[index(pipe, is_write)].add(run);
    }

    void clear() {
        for (; used != 0; used &= used - 1) logs[static_cast<size_t>(std::countr_zero(used))].clear();
    }
};

struct Access {
    Pipe pipe;
    bool writes;
    uint16_t slot;  // of the buffer, for its name
    Run run;
};

class PipeRaces {
public:
    PipeRaces(PipeOrder& order, Findings& findings) : order_(order), findings_(findings) {}

    // Reports what the access races with. Where the compiler would synchronise the two, it does that instead.
    void check(const machine::Core& core, const MemoryLog& memory, const Access& access) {
        const Clock& known = order_.known(access.pipe);
        for (uint32_t logs = memory.used & rivals(access); logs != 0; logs &= logs - 1) {
            const auto index = static_cast<size_t>(std::countr_zero(logs));
            if (memory.logs[index].may_hold(access.run.span(), known[index / 2])) search(core, memory, index, access);
        }
    }

private:
    // The logs that an access can conflict with. The scalar unit keeps its own order. Assumed: any pipe reads its
    // operands in order, so its write cannot overtake its own earlier read.
    static uint32_t rivals(const Access& access) {
        constexpr uint32_t kWrites = 0xAAAA;
        const uint32_t own = (access.pipe == Pipe::S ? 3U : 1U) << MemoryLog::index(access.pipe, false);
        return (access.writes ? 0xFFFF : kWrites) & ~own;
    }

    void search(const machine::Core& core, const MemoryLog& memory, size_t index, const Access& access);

    PipeOrder& order_;
    Findings& findings_;
};

}  // namespace toprope::check
