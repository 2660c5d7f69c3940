// The scalar unit: GetValue and SetValue, raw pointers, its cache, and loops that wait.
#include <fmt/format.h>

#include "check/core_checker.h"
#include "check/launch_checker.h"
#include "check/thread_checker.h"
#include "machine/grid/fiber.h"
#include "machine/memory/bounds.h"
#include "machine/units/reg/function.h"

namespace toprope::check {
namespace {

// How many instructions may lie between the parts of one round of a waiting loop.
constexpr Tick kNearby = 12;

uintptr_t line_of(const void* address) { return reinterpret_cast<uintptr_t>(address) / kCacheLineBytes; }

}  // namespace

bool CoreChecker::is_in_loop() const { return loop_tick_ != 0 && order_.now() - loop_tick_ <= kNearby; }

void CoreChecker::add_poll(const Poll& poll) {
    loop_tick_ = order_.now();  // one round may look at many flags
    // A loop that streams through memory is not waiting, and must not cost a record for each step.
    constexpr size_t kMostFlags = 256;
    const auto same = [&](const Poll& other) {
        return other.allocation == poll.allocation && other.bytes.begin == poll.bytes.begin &&
               other.bytes.end >= poll.bytes.end;
    };
    if (polls_.size() >= kMostFlags || std::ranges::any_of(polls_, same)) return;
    // The logs keep only the last of repeated accesses, and one after the wait must not stand for one before it.
    if (polls_.empty() || poll.first_tick - polls_.back().first_tick > kNearby) record_global_accesses();
    polls_.push_back(poll);
}

void CoreChecker::add_poll(const machine::Region& element) {
    if (element.allocation == nullptr) return;
    const auto offset = static_cast<uint64_t>(element.ref.data - element.allocation->data);
    add_poll({element.allocation, {offset, offset + element.bytes}, core_->id(), order_.now()});
}

// The compiler synchronises where operator() is called, which says nothing about what other pipes do afterwards.
void CoreChecker::forget_stale_references() {
    if (order_.now() != last_scalar_tick_) references_ = {};
    last_scalar_tick_ = order_.now();
}

Interval CoreChecker::access_element(const Element& element, bool writes) {
    MemoryLog& memory = element.allocation != nullptr ? log_of(*element.allocation) : local_;
    const auto offset = static_cast<uint64_t>(
        element.address - (element.allocation != nullptr ? element.allocation->data : core_->local.ub));
    const Interval bytes{offset, offset + element.bytes};
    races_.check(*core_, memory, Pipe::S, writes, element.slot, bytes, element.source);
    forget_stale_references();
    last_scalar_tick_ = order_.next_tick();
    memory.add(Pipe::S, writes, bytes, last_scalar_tick_, element.source);
    return bytes;
}

// The checker does not follow values through the scalar unit, so to read an undefined one is to use it.
void CoreChecker::read_element(const Element& element, bool is_volatile, bool needs_value) {
    const Interval bytes = access_element(element, false);
    const auto report = [&](const std::string& what, const Garbage& garbage) {
        report_undefined(element.source.where,
                         fmt::format("{} reads an uninitialised value from {}", element.source.call(), what), garbage);
    };
    if (element.allocation == nullptr) {
        if (possible_poll_ && order_.now() - possible_poll_->first_tick <= kNearby) add_poll(*possible_poll_);
        possible_poll_.reset();
        const std::optional<Origin> origin = definedness_.first_undefined(bytes);
        if (origin && needs_value &&
            !findings_.counts_repeat(Kind::Uninitialized, element.source.where, origin->where)) {
            report(names_.describe(*core_, element.slot, bytes), {*origin, {}});
        }
        return;
    }
    // A host compiler marks no loops, so there the flush alone has to do.
    const bool is_fresh = is_volatile || (last_flush_ != 0 && order_.now() - last_flush_ <= 2);
    if (is_fresh && (is_in_loop() || !core_->build.marks_loops))
        add_poll({element.allocation, bytes, core_->id(), order_.now()});
    undefined_.clear();
    GlobalShadow::of(*element.allocation).find_undefined(bytes, undefined_);
    if (!undefined_.empty() && needs_value)
        report(machine::describe_global(*element.allocation, element.address, element.bytes),
               undefined_.front().garbage);
}

void CoreChecker::write_element(const Element& element, const char* value) {
    const Interval bytes = access_element(element, true);
    if (element.allocation == nullptr)
        definedness_.define(bytes);
    else
        GlobalShadow::of(*element.allocation).write(bytes, value, launch_->id(), held_);
}

void CoreChecker::scalar(const abi::ScalarAccess& access, machine::Allocation* allocation) {
    if (access.space == abi::Space::Global && allocation == nullptr) return;
    if (allocation == nullptr) check_lease(access.ref, access.name, access.site);
    if (core_->fiber->threads.is_running()) {
        if (access.kind != abi::ScalarAccess::Kind::Read && access.kind != abi::ScalarAccess::Kind::Write) return;
        return threads_->access(access.ref.data, access.bytes, access.kind == abi::ScalarAccess::Kind::Write, false,
                                {access.name, Where(access.site), false});
    }
    const Element element{
        access.ref.data, access.bytes, access.ref.slot(), allocation, {access.name, Where(access.site), true}};
    if (access.kind == abi::ScalarAccess::Kind::Read) return read_element(element, false);
    if (access.kind == abi::ScalarAccess::Kind::Write)
        return write_element(element, static_cast<const char*>(access.value));
    if (core_->build.is_instrumented) {
        forget_stale_references();
        references_[next_reference_++ % references_.size()] = element;
        return;
    }
    // Nothing will say what is done with the reference, so assume whatever raises no false alarm.
    read_element(element, false, false);
    if (allocation == nullptr)
        definedness_.define({core_->offset_of(element.address), core_->offset_of(element.address) + element.bytes});
}

void CoreChecker::raw(const RawAccess& access) {
    if (core_->fiber->threads.is_running()) {
        return threads_->access(access.address, access.bytes, access.writes, access.is_volatile,
                                {nullptr, Where(access.return_address), false});
    }
    if (machine::reg::announce_element(*core_, access.address, access.bytes, access.writes)) return;
    Element element{
        access.address, access.bytes, abi::kNoSlot, nullptr, {nullptr, Where(access.return_address), false}};
    const machine::Accessor who{"a pointer", Site(), access.writes ? "writes" : "reads", "an element"};
    if (const abi::Space space = core_->space_of(access.address); space != abi::Space::Global) {
        if (core_->is_mixed && !machine::has_space(*core_, space)) return;
        const machine::OnChipMemory& memory = core_->local[space];
        const uint32_t offset = core_->offset_of(access.address);
        if (offset + access.bytes > memory.filled_end) {
            machine::fault(
                *core_, Kind::OutOfBounds, Site(),
                fmt::format("a pointer {} {} byte {}, and the kernel's buffers end at byte {}", who.verb,
                            machine::name_of(space), offset - memory.begin, memory.filled_end - memory.begin));
        }
    } else {
        const auto holds = [&](const machine::AllocationPtr& allocation) {
            return allocation->holds(access.address, access.bytes);
        };
        const bool is_known = std::ranges::any_of(core_->allocations, holds);
        if (!is_known && (core_->fiber->stack().reserves(access.address) || !machine::find_allocation(access.address)))
            return;
        element.allocation = machine::check_global(*core_, {access.address}, access.bytes, 0, who);
    }
    forget_stale_references();
    if (const auto* const referred = std::ranges::find(references_, access.address, &Element::address);
        referred != references_.end()) {
        element.slot = referred->slot;
        element.source = referred->source;
    }
    if (!access.writes) return read_element(element, access.is_volatile);
    write_element(element, nullptr);
    stored();
}

// Documented: the compiler makes the scalar unit wait for a reduction's result.
void CoreChecker::result_register_read(Site /*site*/) {
    if (core_->build.auto_sync) order_.synchronise(Pipe::V, Pipe::S);
}

void CoreChecker::scalar_cache_flushed(const void* address) {
    last_flush_ = order_.next_tick();
    if (address == nullptr) {
        whole_cache_flush_ = last_flush_;
        unflushed_.clear();
        return;
    }
    line_flushes_[line_of(address)] = last_flush_;
    std::erase_if(unflushed_, [&](const CoreRun& store) {
        return line_of(store.allocation->data + store.run.begin) == line_of(address);
    });
}

Tick CoreChecker::last_flush_of(const void* address) const {
    const auto flush = line_flushes_.find(line_of(address));
    return std::max(whole_cache_flush_, flush == line_flushes_.end() ? Tick{0} : flush->second);
}

// Documented: copies go past the scalar cache, which no flag flushes. A warning, as the line may have been evicted.
void CoreChecker::check_not_cached(const MemoryLog& memory, const Run& load) {
    const AccessLog& stores = memory.logs[MemoryLog::index(Pipe::S, true)];
    if (!stores.may_hold(load.span(), whole_cache_flush_)) return;
    stores.search(load, whole_cache_flush_, [&](const Run& store, const Interval& bytes) {
        const char* const address = memory.allocation->data + bytes.begin;
        if (store.tick_of(store.last_before(bytes.end)) < last_flush_of(address)) return true;
        const auto describe = [&] {
            return Finding{Kind::PipeRace, load.source.where.place(),
                           fmt::format("MTE2 reads {} while a scalar store to it may still be in this core's cache",
                                       machine::describe_global(*memory.allocation, address, bytes.size())),
                           "call DataCacheCleanAndInvalid after the store, or store with DataCopy"}
                .with_note(store.source.where.place(), fmt::format("written here by {}", store.source.call()));
        };
        findings_.add(Kind::PipeRace, load.source.where, store.source.where, describe, Severity::Warning);
        return false;
    });
}

// Adds this phase's scalar stores that no flush has followed, one record for each cache line.
void CoreChecker::remember_unflushed() {
    for (const auto& memory : std::span(globals_).first(globals_in_use_)) {
        for (const Run& run : memory->logs[MemoryLog::index(Pipe::S, true)].runs()) {
            for (uint64_t index = 0; index < run.count; ++index) {
                const Interval bytes = run.piece(index);
                if (run.tick_of(index) < last_flush_of(memory->allocation->data + bytes.begin)) continue;
                Run* const last = unflushed_.empty() || unflushed_.back().allocation != memory->allocation.get()
                                      ? nullptr
                                      : &unflushed_.back().run;
                if (last != nullptr && last->begin / kCacheLineBytes == bytes.begin / kCacheLineBytes) {
                    const uint64_t begin = std::min(last->begin, bytes.begin);
                    *last =
                        single_access(begin, std::max(last->end, bytes.end) - begin, run.tick_of(index), run.source);
                } else {
                    unflushed_.push_back({memory->allocation.get(),
                                          single_access(bytes.begin, bytes.size(), run.tick_of(index), run.source),
                                          core_->id(), 0, Pipe::S, true, true});
                }
            }
        }
    }
    // A line that is stored to in every phase needs one record, not one for each.
    const auto shape = [](const CoreRun& store) {
        return std::tie(store.allocation->serial, store.run.begin, store.run.end);
    };
    std::ranges::stable_sort(unflushed_, {}, shape);
    unflushed_.erase(std::ranges::unique(unflushed_, {}, shape).begin(), unflushed_.end());
}

}  // namespace toprope::check
