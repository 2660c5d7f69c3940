#include "check/races/pipe_races.h"

#include <fmt/format.h>

#include "machine/memory/bounds.h"
#include "machine/pipes/automatic_sync.h"
#include "machine/pipes/flags.h"

namespace toprope::check {
namespace {

using machine::compiler_orders;
using machine::Core;
using machine::name_of;

std::string remedy_for(const Core& core, const MemoryLog& memory, Pipe earlier, bool earlier_writes,
                       const PipeAccess& access) {
    std::string remedy =
        earlier == access.pipe
            ? fmt::format("add PipeBarrier<PIPE_{}>() between the two", name_of(earlier))
            : fmt::format("add SetFlag and WaitFlag<{}> between the two", machine::event_name(earlier, access.pipe));
    if (compiler_orders(core, earlier, access.pipe))
        return remedy + ": the compiler's automatic synchronisation does not see raw pointers";
    if (earlier == Pipe::S || access.pipe == Pipe::S || (earlier == Pipe::V && access.pipe == Pipe::V)) {
        return remedy + ": this file is built with --cce-auto-sync=off";
    }
    const bool is_queued = !memory.allocation && access.slot < core.local.buffers.size() &&
                           core.local.buffers[access.slot].state != machine::Buffer::State::Plain;
    if (!is_queued || earlier == access.pipe || !earlier_writes) return remedy;
    const std::string buffer = name_of(core.local.buffers[access.slot]);
    const std::string queue = buffer.substr(0, buffer.rfind('['));
    const machine::Buffer& queued = core.local.buffers[access.slot];
    if (queued.producer == earlier && queued.consumer == access.pipe)
        return fmt::format("pass the tensor through {}.EnQue and DeQue, or {}", queue, remedy);
    return fmt::format("{}: {} orders only {} and {}", remedy, queue, name_of(queued.producer),
                       name_of(queued.consumer));
}

Finding describe(const Core& core, const TensorNames& names, const MemoryLog& memory, size_t index, const Run& earlier,
                 const PipeAccess& access, const Interval& overlap) {
    const Pipe pipe = MemoryLog::pipe_of(index);
    const bool wrote = MemoryLog::writes(index);
    const std::string what =
        memory.allocation
            ? machine::describe_global(*memory.allocation, memory.allocation->data + overlap.begin, overlap.size())
            : names.describe(core, access.slot, overlap);
    return Finding{
        Kind::PipeRace, access.run.source.where.place(),
        fmt::format("{} {} {} before {} has finished {} it", name_of(access.pipe), access.writes ? "writes" : "reads",
                    what, pipe == access.pipe ? "its earlier instruction" : name_of(pipe),
                    wrote ? "writing" : "reading"),
        remedy_for(core, memory, pipe, wrote, access)}
        .with_note(earlier.source.where.place(),
                   fmt::format("{} here by {}", wrote ? "written" : "read", earlier.source.call()));
}

}  // namespace

void PipeRaces::check(const Core& core, const MemoryLog& memory, const PipeAccess& access) {
    for (uint32_t logs = rivals(core, memory, access.pipe, access.writes, access.run.source); logs != 0;
         logs &= logs - 1) {
        const auto index = static_cast<size_t>(std::countr_zero(logs));
        if (memory.logs[index].may_hold(access.run.span(), order_.known(access.pipe)[index / 2]))
            search(core, memory, index, access);
    }
}

void PipeRaces::search(const Core& core, const MemoryLog& memory, size_t index, const PipeAccess& access) {
    const Pipe earlier = MemoryLog::pipe_of(index);
    const AccessLog& log = memory.logs[index];
    const Source& source = access.run.source;
    const bool is_seen_by_compiler = source.is_tensor && compiler_orders(core, earlier, access.pipe);

    const auto known = [&] { return order_.known(access.pipe)[PipeOrder::index(earlier)]; };
    if (is_seen_by_compiler) {
        log.search(access.run, known(), [&](const Run& run, const Interval&) {
            if (run.source.is_tensor) order_.synchronise(earlier, access.pipe);
            return !run.source.is_tensor;
        });
        if (!log.has_raw_pointers()) return;
    }
    log.search(access.run, known(), [&](const Run& run, const Interval& overlap) {
        if (run.source.is_atomic && source.is_atomic) return true;
        findings_.add(Kind::PipeRace, source.where, run.source.where,
                      [&] { return describe(core, names_, memory, index, run, access, overlap); });
        return false;
    });
}

}  // namespace toprope::check
