#include "check/constraints/constraint_checker.h"

#include <fmt/format.h>

#include "check/constraints/overlap.h"
#include "check/constraints/picks.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/flags.h"

namespace toprope::check {

using machine::Buffer;
namespace work = machine::work;

[[gnu::always_inline]] inline bool ConstraintChecker::is_freed(const TouchedBytes& touched) const {
    const abi::Ref& ref = touched.ref;
    if (is_global(touched) || ref.slot() >= core_->local.buffers.size()) return false;
    const Buffer& buffer = core_->local.buffers[ref.slot()];
    return (buffer.state == Buffer::State::Free || buffer.lease != ref.lease()) && !buffer.retired;
}

[[gnu::flatten]] void ConstraintChecker::on(const Instruction& instruction) {
    bool is_suspect = !instruction.is_plain;
    if (!is_suspect)
        for_each_touched<true>(instruction,
                               [&](const TouchedBytes& touched, bool) { is_suspect |= is_freed(touched); });
    if (is_suspect) check(instruction);
}

[[gnu::noinline]] void ConstraintChecker::check(const Instruction& instruction) {
    const TouchedBytes* freed = nullptr;
    for_each_touched<false>(instruction, [&](const TouchedBytes& touched, bool) {
        if (is_freed(touched) && (freed == nullptr || freed->ref.slot() != touched.ref.slot()))
            report_freed(instruction, *(freed = &touched));
    });
    if (const auto* const how = std::get_if<work::Element>(&instruction.work)) check_scalar_reach(instruction, *how);
    if (const auto* const vector = std::get_if<work::Vector>(&instruction.work)) {
        if (vector->lanes == nullptr) return;
        check_overlap(*core_, *vector->lanes, findings_);
        check_picks(*core_, *vector->lanes, findings_);
    } else if (instruction.stores()) {
        for (const TouchedBytes& stored : instruction.writes) {
            if (!is_watched(stored)) continue;
            // One that goes further is out of bounds, and has been reported.
            const uint64_t end = span_of(*core_, stored).end;
            if (end > stored.allocation->bytes && end < stored.allocation->bytes + abi::kBlockBytes) [[unlikely]]
                report_store_in_padding(instruction, stored);
        }
    }
}

void ConstraintChecker::on(const machine::Misuse& misuse) {
    findings_.add(misuse.kind, Where(misuse.site), Where(misuse.earlier), misuse.describe, misuse.severity);
}

// Documented: of the memories on chip, the scalar unit has loads and stores only for UB.
void ConstraintChecker::check_scalar_reach(const Instruction& access, const work::Element& how) {
    const TouchedBytes& element = element_of(access);
    if (is_global(element) || element.space == abi::Space::UB || element.use == TouchedBytes::Use::PerhapsUnused ||
        core_->enclosing_call != nullptr)
        return;
    const Where where = where_of(access, how);
    findings_.add(Kind::BadParameter, where, {}, [&] {
        return Finding{Kind::BadParameter, where.place(),
                       fmt::format("{} reaches into {}, which scalar code cannot do on the chip",
                                   access.name != nullptr ? access.name : "a pointer", machine::name_of(element.space)),
                       "use the value where it lies in global memory or UB, and move it with a copy"};
    });
}

void ConstraintChecker::report_freed(const Instruction& instruction, const TouchedBytes& touched) {
    // What counts is the buffer's state at the call. A held pipe runs later, and so does an access through a reference.
    const auto* const element = std::get_if<work::Element>(&instruction.work);
    if (core_->schedule.is_replaying() || (element != nullptr && element->pointer_at != nullptr) ||
        is_remote(*core_, touched))
        return;
    const Site site = instruction.site;
    const Buffer& buffer = core_->local.buffers[touched.ref.slot()];
    findings_.add(Kind::UseAfterFree, Where(site), {}, [&] {
        const bool is_free = buffer.state == Buffer::State::Free;
        return Finding{Kind::UseAfterFree, machine::place_of(site),
                       fmt::format("{} uses {} after FreeTensor, when the queue may be filling it again",
                                   instruction.name, name_of(buffer)),
                       "call FreeTensor after the tensor's last use"}
            .with_note(machine::place_of(buffer.changed),
                       is_free ? "it was freed here" : "it has been freed, and now belongs to this call");
    });
}

void ConstraintChecker::report_store_in_padding(const Instruction& instruction, const TouchedBytes& stored) {
    const machine::Allocation& allocation = *stored.allocation;
    const Interval store = span_of(*core_, stored);
    findings_.add(
        Kind::OutOfBounds, Where(instruction.site), {},
        [&] {
            Finding finding{
                Kind::OutOfBounds, machine::place_of(instruction.site),
                fmt::format("{} writes {}; the last {} land in the runtime's padding", instruction.name,
                            machine::describe_global(allocation, allocation.data + store.begin, store.size()),
                            store.end - allocation.bytes),
                "this corrupts a neighbour once the buffer is part of a larger one: store the tail with DataCopyPad"};
            machine::note_allocation(finding, allocation);
            return finding;
        },
        Severity::Warning);
}

// A raised flag outlives the kernel, and lets a wait in the next one through too early.
void ConstraintChecker::on(const machine::BlockEnded& end) {
    if (!end.is_complete) return;
    for (const machine::Handover& flag : core_->flags.raised) {
        const std::string event = machine::event_name(flag.from, flag.to);
        findings_.add(
            {Kind::EventMisuse, machine::place_of(flag.site),
             fmt::format("the kernel ends with {} id {} still set, which the next kernel on this core inherits", event,
                         flag.flag_id()),
             fmt::format("add WaitFlag<{}>({}) before the kernel ends", event, flag.flag_id())});
    }
    for (const machine::Flags::Lock& lock : core_->flags.locked) {
        findings_.add({Kind::EventMisuse, machine::place_of(lock.site),
                       fmt::format("the kernel ends with mutex {} still locked", lock.id),
                       "each Lock needs an Unlock"});
    }
    for (const Buffer& buffer : core_->local.buffers) {
        if (buffer.state != Buffer::State::Queued) continue;
        findings_.add({Kind::QueueMisuse, machine::place_of(buffer.changed),
                       fmt::format("the kernel ends with {} still in its queue, which leaves the queue's flag set",
                                   name_of(buffer)),
                       "each EnQue needs a DeQue"});
    }
}

}  // namespace toprope::check
