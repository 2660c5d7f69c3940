// Races between the pipes of one core, in UB and through global memory.
#pragma once

#include <array>
#include <bit>

#include "check/findings.h"
#include "check/races/access_log.h"
#include "check/tensor_names.h"
#include "machine/pipes/automatic_sync.h"

namespace toprope::check {

// All that one core has done to one memory.
struct MemoryLog {
    machine::AllocationPtr allocation;  // null for UB
    std::array<AccessLog, 2 * abi::kPipeCount> logs;
    uint32_t used = 0;   // one bit for each log
    uint64_t shape = 0;  // changes whenever anything does but the tick and the source of a run

    static constexpr size_t index(Pipe pipe, bool writes) { return 2 * PipeOrder::index(pipe) + (writes ? 1 : 0); }
    static constexpr Pipe pipe_of(size_t index) { return static_cast<Pipe>(index / 2); }
    static constexpr bool writes(size_t index) { return index % 2 != 0; }

    bool has(Pipe pipe, bool is_write) const { return (used & (1U << index(pipe, is_write))) != 0; }

    void add(Pipe pipe, bool is_write, const Run& run) {
        if (run.count == 1) return add(pipe, is_write, run.span(), run.last_tick, run.source);
        used |= 1U << index(pipe, is_write);
        ++shape;
        logs[index(pipe, is_write)].add_new(run);
    }

    [[gnu::always_inline]] void add(Pipe pipe, bool is_write, const Interval& bytes, Tick tick, const Source& source) {
        used |= 1U << index(pipe, is_write);
        if (!logs[index(pipe, is_write)].add(bytes, tick, source)) ++shape;
    }

    void clear() {
        ++shape;
        for (; used != 0; used &= used - 1) logs[static_cast<size_t>(std::countr_zero(used))].clear();
    }
};

struct PipeAccess {
    Pipe pipe;
    bool writes;
    uint16_t slot;  // of the buffer, for its name
    Run run;
};

class PipeRaces {
public:
    PipeRaces(PipeOrder& order, const TensorNames& names, Findings& findings)
        : order_(order), names_(names), findings_(findings) {}

    // Reports what the access races with. Where the compiler would synchronise the two, it does that instead.
    void check(const machine::Core& core, const MemoryLog& memory, const PipeAccess& access);

    // The same for one run of bytes, as the next instruction's. Nearly always it ends here, with nothing to search.
    [[gnu::always_inline]] void check(const machine::Core& core, const MemoryLog& memory, Pipe pipe, bool writes,
                                      uint16_t slot, const Interval& bytes, const Source& source) {
        const Clock& known = order_.known(pipe);
        for (uint32_t logs = rivals(core, memory, pipe, writes, source); logs != 0; logs &= logs - 1) {
            const auto index = static_cast<size_t>(std::countr_zero(logs));
            if (memory.logs[index].may_hold(bytes, known[index / 2])) [[unlikely]] {
                search(core, memory, index,
                       {pipe, writes, slot, single_access(bytes.begin, bytes.size(), order_.now() + 1, source)});
            }
        }
    }

    // The logs that an access can conflict with. The scalar unit keeps its own order, and the compiler may keep V's.
    // Assumed: any pipe reads its operands in order, so its write cannot overtake its own earlier read.
    static uint32_t rivals(const machine::Core& core, const MemoryLog& memory, Pipe pipe, bool writes,
                           const Source& source) {
        constexpr uint32_t kWrites = 0xAAAA;
        const bool is_kept_in_order =
            pipe == Pipe::S || (pipe == Pipe::V && source.is_tensor && machine::compiler_orders(core, pipe, pipe) &&
                                !memory.logs[MemoryLog::index(Pipe::V, true)].has_raw_pointers());
        const uint32_t own = (is_kept_in_order ? 3U : 1U) << MemoryLog::index(pipe, false);
        return memory.used & (writes ? 0xFFFF : kWrites) & ~own;
    }

private:
    void search(const machine::Core& core, const MemoryLog& memory, size_t index, const PipeAccess& access);

    PipeOrder& order_;
    const TensorNames& names_;
    Findings& findings_;
};

}  // namespace toprope::check
