#include "machine/units/scalar/elements.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/gate/gate.h"
#include "machine/grid/fiber.h"
#include "machine/memory/bounds.h"
#include "machine/report.h"
#include "machine/units/reg/function.h"

namespace toprope::machine {
namespace {

using abi::Pipe;
using abi::ScalarAccess;
using abi::Space;
using How = ScalarAccess::Kind;

class DescribedElement {
public:
    DescribedElement(const char* name, Site site, const TouchedBytes& element, const work::Element& how)
        : element_(element), instruction_{name, site, Pipe::S, {}, {}, how} {
        (how.kind == How::Write && element.use == TouchedBytes::Use::Values ? instruction_.writes
                                                                            : instruction_.reads) = {&element_, 1};
    }
    DescribedElement(const DescribedElement&) = delete;
    DescribedElement& operator=(const DescribedElement&) = delete;

    operator const Instruction&() const { return instruction_; }

private:
    TouchedBytes element_;
    Instruction instruction_;
};

// Where the access itself is told of in another way, this one only says which tensor is used.
DescribedElement described(Core& core, const ScalarAccess& access, Allocation* allocation) {
    const bool is_global = access.space == Space::Global;
    TouchedBytes element{.ref = access.ref,
                         .space = is_global ? Space::Global : core.space_of(access.ref.data),
                         .role = "",
                         .bytes = access.bytes,
                         .values = static_cast<const char*>(access.value),
                         .allocation = allocation};
    core.references.forget_if_stale(core.watched_instructions);
    if (core.fiber->threads.is_running()) {
        element.use = TouchedBytes::Use::PerhapsUnused;
        if (access.kind != How::Reference && (!is_global || allocation != nullptr))
            core.observers.tell(ThreadAccess{access.ref.data, access.bytes, {access.kind}, access.name, access.site});
    } else if (access.kind == How::Reference && core.build.is_instrumented) {
        element.use = TouchedBytes::Use::PerhapsUnused;
        core.references.add(access);
    }
    return {access.name, access.site, element, {access.kind}};
}

// False for the other kind of core's memory in a mixed kernel, where code that both run may name it. A read gives zero.
[[gnu::noinline]] bool reaches_unusual_memory(Core& core, const ScalarAccess& access, const Accessor& who) {
    const Space space = likely_space(core, access.ref);
    check_on_chip(core, space, access.ref, access.bytes, 1, who);
    if (has_space(core, space)) return true;
    if (!core.is_mixed) fail_on_other_core(core, access.name, access.site);
    if (access.kind == ScalarAccess::Kind::Read) std::memset(access.value, 0, access.bytes);
    return false;
}

void check_within_buffers(Core& core, Space space, const char* address, uint32_t bytes, const char* verb) {
    const OnChipMemory& memory = core.local[space];
    const uint32_t offset = core.offset_of(address);
    if (offset + bytes <= memory.filled_end) return;
    fault(core, Kind::OutOfBounds, Site(),
          fmt::format("a pointer {} {} byte {}, and the kernel's buffers end at byte {}", verb, name_of(space),
                      offset - memory.begin, memory.filled_end - memory.begin));
}

}  // namespace

void note_pointer_access(Core& core, char* address, uint32_t bytes, const work::Element& how) {
    if (core.fiber->threads.is_running()) return core.observers.tell(ThreadAccess{address, bytes, how});
    const bool writes = how.kind == How::Write;
    if (reg::note_element(core, address, bytes, writes)) return;
    const Accessor who{"a pointer", Site(), writes ? "writes" : "reads", "an element"};
    TouchedBytes element{{address}, core.space_of(address), "", bytes};
    if (element.space != Space::Global) {
        if (core.is_mixed && !has_space(core, element.space)) return;
        check_within_buffers(core, element.space, address, bytes, who.verb);
    } else {
        const auto holds = [&](const AllocationPtr& allocation) { return allocation->holds(address, bytes); };
        const bool is_known = std::ranges::any_of(core.allocations, holds);
        if (!is_known && (core.fiber->stack().reserves(address) || !find_allocation(address))) return;
        // Published code reads a list in words, of which the last may end in the allocation's padding.
        element.allocation = check_global(core, element.ref, bytes, writes ? 0 : bytes - 1, who);
        if (const Allocation* const held = element.allocation)
            element.bytes = std::min<uint64_t>(bytes, static_cast<uint64_t>(held->data + held->bytes - address));
    }
    core.references.forget_if_stale(core.watched_instructions);
    References::Reference origin{.ref = element.ref};
    if (const References::Reference* const referred = core.references.find(address)) origin = *referred;
    element.ref = origin.ref;
    pass_gate(core, [&] { return DescribedElement(origin.name, origin.site, element, how); }, [] {});
}

}  // namespace toprope::machine

namespace toprope::abi {
namespace {

// Out of line: its frame holds leftovers that differ in each round, which would hide that a core spins.
[[gnu::noinline]] void access_element(machine::Core& core, const ScalarAccess& access) {
    if (machine::needs_users_name(core, access)) [[unlikely]]
        return access_element(core, machine::as_users_call(core, access));
    const bool writes = access.kind == ScalarAccess::Kind::Write;
    const machine::Accessor who{access.name, access.site,
                                writes                    ? "writes"
                                : access.value != nullptr ? "reads"
                                                          : "refers to",
                                "an element"};
    machine::Allocation* allocation = nullptr;
    if (access.space == Space::Global) {
        allocation = machine::check_global(core, access.ref, access.bytes, 0, who);
    } else if (core.kind == CoreKind::Vector && core.is_in_ub(access.ref.data)) [[likely]] {
        machine::check_local(core, access.ref, access.bytes, 1, who);
    } else if (!machine::reaches_unusual_memory(core, access, who)) {
        return;
    }
    const auto effect = [&]() __attribute__((always_inline)) {
        core.publish_stores();
        if (access.value == nullptr) return;
        void* const to = writes ? access.ref.data : access.value;
        const void* const from = writes ? access.value : access.ref.data;
        switch (access.bytes) {  // a constant size needs no call
            case 2: std::memcpy(to, from, 2); break;
            case 4: std::memcpy(to, from, 4); break;
            default: std::memcpy(to, from, access.bytes);
        }
    };
    machine::pass_gate(core, [&] { return machine::described(core, access, allocation); }, effect);
}

TOPROPE_HASHED_FRAME [[gnu::noinline]] void yield_and_access(machine::Core& core, const ScalarAccess& access) {
    core.fiber->yield(core.enclosing_call != nullptr ? core.enclosing_call->site : access.site);
    access_element(core, access);
}

}  // namespace

TOPROPE_HASHED_FRAME void execute(TOPROPE_BORROWED const ScalarAccess& access) {
    machine::Core& core = machine::core_at(access.site);
    // A loop that waits for another core has to read a scalar, so this is where it lets the others run.
    if (access.kind != ScalarAccess::Kind::Write && --core.polls_until_yield < 0) [[unlikely]]
        return yield_and_access(core, access);
    access_element(core, access);
}

void flush_scalar_cache(const void* address, Site site) {
    machine::note_work(machine::core_at(site), "DataCacheCleanAndInvalid", site, Pipe::S,
                       machine::work::CacheFlush{address});
}

}  // namespace toprope::abi
