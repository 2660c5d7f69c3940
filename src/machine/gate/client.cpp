#include "machine/gate/client.h"

#include "machine/gate/gate.h"
#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/report.h"

namespace toprope::machine::client {

void perform(const Instruction& instruction, FunctionRef<void()> effect) {
    Core& core = core_at(instruction.site);
    if (!core.schedule.is_active() || core.schedule.catch_up(instruction.pipe, instruction.name, instruction.site))
        machine::perform(core, instruction, effect);
}

bool can_issue(abi::CoreKind kind, abi::Pipe pipe, const char* call, Site site) {
    return issue_on(kind, pipe, call, site) != nullptr;
}

void check_bounds(const TouchedBytes& touched, const char* verb, const char* call, Site site) {
    const Accessor who{call, site, verb, touched.role};
    if (touched.space == abi::Space::Global)
        check_global(core_at(site), touched.ref, touched.span_bytes(), 0, who);
    else
        check_local(core_at(site), touched.ref, touched.span_bytes(), touched.alignment, who);
}

void fault(Kind kind, Site site, std::string message, std::string remedy) {
    machine::fault(core_at(site), kind, site, std::move(message), std::move(remedy));
}

void warn(Kind kind, Site site, FunctionRef<std::string()> message, const char* remedy) {
    if (Core& core = core_at(site); should_warn(core, site)) machine::warn(core, kind, site, message(), remedy);
}

void note_misuse(Kind kind, Severity severity, Site site, FunctionRef<std::string()> message, const char* remedy) {
    const auto describe = [&] { return Finding{kind, place_of(site), message(), remedy}; };
    core_at(site).observers.tell(Misuse{kind, site, describe, Site(), severity});
}

bool is_watched(Site site) { return core_at(site).is_watched; }

CoreFacts this_core(Site site) {
    const Core& core = core_at(site);
    const LaunchSpec& launch = core.launch->spec();
    return {core.architecture,    core.kind,  core.is_mixed, launch.cpu_mode, core.member,
            core.launch->shape(), core.block, launch.blocks, core.local.ub};
}

MemoryUse use_of(abi::Space space, Site site) {
    const OnChipMemory& memory = core_at(site).local[space];
    return {memory.bytes(), memory.claimed_end - memory.begin};
}

std::optional<abi::Span> free_ub(Site site) {
    const Core& core = core_at(site);
    if (core.local.pipe == nullptr) return std::nullopt;
    const uint32_t end = core.architecture->ub_bytes;
    const uint32_t begin = std::min(core.local[abi::Space::UB].claimed_end, end);
    return abi::Span{abi::Ref::local(core.local.ub + begin, end - begin), end - begin};
}

void claim_at_least(abi::Space space, uint32_t bytes, Site site) {
    OnChipMemory& memory = core_at(site).local[space];
    memory.claimed_end = std::max(memory.claimed_end, memory.begin + bytes);
}

void shift_buffers(abi::Space space, uint32_t bytes, Site site) {
    LocalMemory& local = core_at(site).local;
    for (Buffer& buffer : local.buffers) {
        if (space_at(buffer.begin) == space) buffer.begin += bytes;
    }
    OnChipMemory& memory = local[space];
    if (memory.claimed_end != memory.begin) memory.claimed_end += bytes;
    memory.arena.next += bytes;
}

std::optional<int64_t> room_in_allocation(const void* address) {
    const AllocationPtr allocation = find_allocation(address);
    if (!allocation) return std::nullopt;
    return allocation->data + allocation->bytes - static_cast<const char*>(address);
}

void expect_service(Site site) {
    const Core& core = core_at(site);
    const auto lock = core.launch->lock();
    core.launch->mailboxes().cube_calls.try_emplace(core.block);
}

uint32_t ticket_after(abi::Pipe pipe, Site site) { return new_signal(core_at(site), pipe, site).serial; }

std::shared_ptr<void>& block_local(const void* key, Site site) {
    auto& all = core_at(site).block_locals;
    const auto found = std::ranges::find(all, key, [](const auto& local) { return local.first; });
    return found != all.end() ? found->second : all.emplace_back(key, nullptr).second;
}

}  // namespace toprope::machine::client
