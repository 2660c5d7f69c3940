// Handing out on-chip memory: TPipe, pools, allocators, placed tensors and on-chip variables.
#include <fmt/format.h>

#include <algorithm>

#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/flags.h"
#include "machine/pipes/order.h"
#include "machine/report.h"
#include "toprope/abi/addresses.h"
#include "toprope/abi/utilities.h"

namespace toprope::abi {
namespace {

using machine::Buffer;
using machine::Core;
using machine::core_at;
using machine::fault;
using machine::name_of;
using machine::OnChipMemory;
using machine::place_of;
using machine::round_up;

constexpr size_t kTableRows = 4096;

Core& core_with(Space space, Site site) {
    Core& core = core_at(site);
    if (space == Space::Global) [[unlikely]]
        fault(core, Kind::BadParameter, site, "TPosition::GM is not a place for an on-chip buffer");
    return core;
}

OnChipMemory& memory_at(Core& core, uint32_t offset) { return core.local[machine::space_at(offset)]; }

void fill_up_to(Core& core, OnChipMemory& memory, uint32_t end) {
    if (end <= memory.filled_end) return;
    // In a mixed kernel both kinds of core make all the buffers, and each uses only its own.
    if (machine::has_space(core, machine::space_at(memory.begin)))
        core.leave_garbage(core.local.ub + memory.filled_end, end - memory.filled_end);
    memory.filled_end = end;
}

Span hand_out(Core& core, uint32_t begin, uint32_t bytes, uint16_t slot, Site site) {
    // An operand's last block is whole, whatever the tensor's length.
    OnChipMemory& memory = memory_at(core, begin);
    const auto end = static_cast<uint32_t>(std::min<uint64_t>(round_up(begin + bytes, kBlockBytes), memory.end));
    fill_up_to(core, memory, end);
    core.observers.tell(machine::Claimed{begin, end, site});
    return {Ref::local(core.local.ub + begin, end - begin, slot), bytes};
}

Finding describe_full(Core& core, const Arena& arena, const char* call, uint64_t bytes, Site site) {
    const OnChipMemory& memory = memory_at(core, arena.begin);
    const bool is_pool = arena.end != memory.end;
    const uint32_t first = is_pool ? arena.begin : memory.begin;
    Finding finding{
        Kind::BufferOverflow, place_of(site),
        fmt::format("{} needs {} bytes, and only {} of {}'s {} are left", call, bytes, arena.end - arena.next,
                    is_pool ? "the pool" : name_of(machine::space_at(first)), arena.end - first),
        "use smaller tiles, or fewer buffers for each queue"};
    // Not whole Buffers: stable_sort's scratch space would not have their alignment.
    struct Taken {
        Site declared;
        uint64_t bytes;
    };
    std::vector<Taken> largest;
    for (const Buffer& buffer : core.local.buffers) {
        if (buffer.retired || buffer.begin >= arena.next || buffer.begin < first) continue;
        if (buffer.index == 0 || largest.empty())
            largest.push_back({buffer.declared, buffer.bytes});
        else
            largest.back().bytes += buffer.bytes;
    }
    std::ranges::stable_sort(largest, std::greater<>(), &Taken::bytes);
    for (const Taken& taken : std::span(largest).first(std::min<size_t>(largest.size(), 4))) {
        finding.notes.push_back({place_of(taken.declared), fmt::format("{} bytes are taken here", taken.bytes)});
    }
    return finding;
}

uint32_t take(Core& core, Arena& arena, const char* call, uint64_t bytes, Site site) {
    const uint64_t rounded = round_up(bytes, kBlockBytes);
    if (rounded > arena.end - arena.next) fault(core, describe_full(core, arena, call, rounded, site));
    const uint32_t begin = std::exchange(arena.next, arena.next + static_cast<uint32_t>(rounded));
    OnChipMemory& memory = memory_at(core, begin);
    memory.claimed_end = std::max(memory.claimed_end, arena.next);
    return begin;
}

Arena& arena_for(Core& core, Arena* pool, Space space, uint32_t buffers, Site site) {
    if (pool != nullptr) return *pool;
    if (core.local.pipe == nullptr)
        fault(core, Kind::QueueMisuse, site, "this TPipe has been destroyed", "call Init before you use it again");
    core.local.pipe_buffers += buffers;
    if (core.local.pipe_buffers > kMaxBuffers) {
        fault(core, Kind::BufferOverflow, site,
              fmt::format("this makes {} buffers, and a TPipe holds at most {}", core.local.pipe_buffers, kMaxBuffers),
              "cut several tensors from one TBuf with GetWithOffset");
    }
    return core.local[space].arena;
}

// Consecutive rows of the core's table. A kernel that resets its pipe in a loop reuses retired ones.
uint16_t new_rows(Core& core, uint32_t count, Site site) {
    std::vector<Buffer>& rows = core.local.buffers;
    if (rows.size() + count <= kTableRows) {
        rows.resize(rows.size() + count);
        return static_cast<uint16_t>(rows.size() - count);
    }
    const auto retired = [](const Buffer& row, bool) { return row.retired; };
    auto found = std::search_n(rows.begin() + core.local.reuse_cursor, rows.end(), count, true, retired);
    if (found == rows.end()) found = std::search_n(rows.begin(), rows.end(), count, true, retired);
    if (found == rows.end())
        fault(core, Kind::BufferOverflow, site, fmt::format("more than {} buffers are in use at once", kTableRows));
    core.local.reuse_cursor = static_cast<uint16_t>(found - rows.begin() + count);
    return static_cast<uint16_t>(found - rows.begin());
}

void add_to_queue(Core& core, Queue& queue, uint32_t begin, uint32_t bytes, bool pooled, Site site) {
    const auto slot = static_cast<uint16_t>(queue.first_slot + queue.count);
    core.local.buffers[slot] = {.begin = begin,
                                .bytes = bytes,
                                .state = Buffer::State::Free,
                                .pooled = pooled,
                                .index = queue.count++,
                                .producer = queue.producer,
                                .consumer = queue.consumer,
                                .declared = site};
    hand_out(core, begin, bytes, slot, site);
}

void start_queue(Core& core, Queue& queue, uint32_t rows, Site site) {
    queue.first_slot = new_rows(core, rows, site);
    queue.count = queue.next = queue.head = queue.size = 0;
}

void place_queue(Core& core, Queue& queue, std::span<const Placement> places, bool pooled, Site site) {
    start_queue(core, queue, static_cast<uint32_t>(places.size()), site);
    for (const Placement& place : places) {
        const Span span = place_tensor(queue.space, place.address, place.bytes, site);
        add_to_queue(core, queue, core.offset_of(span.ref.data), static_cast<uint32_t>(span.ref.room()), pooled, site);
    }
}

Arena all_of(const OnChipMemory& memory) { return {memory.variables_end, memory.variables_end, memory.end}; }

Finding second_pipe(const Core& core, const char* problem, Site site) {
    return Finding{Kind::QueueMisuse, place_of(site), problem,
                   "share one TPipe by pointer, or call Destroy on the first"}
        .with_note(place_of(core.local.pipe_site), "the first was made here");
}

// The reference allows one at a time. Shipped vector kernels make several, and use one after the other.
void set_pipe_aside(Core& core, Site site) {
    if (core.local.pipe_buffers != 0 || machine::has_space(core, Space::L0A))
        fault(core, second_pipe(core, "a second TPipe is made while the first exists, which can hang the core", site));
    const auto describe = [&] {
        return second_pipe(core, "a second TPipe is made while the first exists, which the reference forbids", site);
    };
    core.observers.tell(machine::Misuse{Kind::QueueMisuse, site, describe, Site(), Severity::Warning});
    core.local.idle_pipes.emplace_back(core.local.pipe, core.local.pipe_site);
}

void manage_idle_pipe(Core& core, void* pipe, PipeAction action, Site site) {
    machine::LocalMemory& local = core.local;
    const auto idle = std::ranges::find(local.idle_pipes, pipe, &std::pair<void*, Site>::first);
    if (idle == local.idle_pipes.end() || action == PipeAction::Reset) return;
    if (action != PipeAction::Use) {
        local.idle_pipes.erase(idle);
    } else if (local.pipe_buffers != 0) {
        fault(core, second_pipe(core, "a second TPipe hands out the memory that the first has handed out", site));
    } else {
        std::swap(idle->first, local.pipe);
        std::swap(idle->second, local.pipe_site);
    }
}

}  // namespace

void manage_pipe(void* pipe, PipeAction action, Site site) {
    Core& core = core_at(site);
    machine::LocalMemory& local = core.local;
    if (action == PipeAction::Open && local.pipe != nullptr && local.pipe != pipe) set_pipe_aside(core, site);
    if (action != PipeAction::Open && local.pipe != pipe) return manage_idle_pipe(core, pipe, action, site);
    if (action == PipeAction::Use) return;
    if (action == PipeAction::Close || action == PipeAction::CloseWithoutBarrier) machine::await_flags_of_pipe(core);
    // Assumed for Reset: it waits for the queues' outstanding flags, which leaves the pipes idle.
    if (action == PipeAction::Close || action == PipeAction::Reset) machine::drain_pipes(core, Site());
    for (Buffer& buffer : local.buffers) buffer.retired = buffer.variable == nullptr;
    if (action == PipeAction::Open) {
        abi::reset_registers(site);
        local.pipe_site = site;
        if (local.pipe == nullptr && machine::has_space(core, Space::L0A)) machine::raise_flags_of_pipe(core);
    }
    local.pipe = action == PipeAction::Open || action == PipeAction::Reset ? pipe : nullptr;
    if (local.pipe == nullptr && !local.idle_pipes.empty()) {
        std::tie(local.pipe, local.pipe_site) = local.idle_pipes.back();
        local.idle_pipes.pop_back();
    }
    for (OnChipMemory& memory : local.memories) {
        memory.arena = all_of(memory);
        memory.claimed_end = memory.variables_end;
    }
    local.pipe_buffers = 0;
    core.flags.reserved_ids = {};
}

void* current_pipe(Site site) {
    Core& core = core_at(site);
    if (core.local.pipe == nullptr)
        fault(core, Kind::QueueMisuse, site, "GetTPipePtr is called, and no TPipe exists", "declare a TPipe first");
    return core.local.pipe;
}

void init_queue(Arena* arena, Queue& queue, uint32_t count, uint32_t bytes, Site site) {
    Core& core = core_with(queue.space, site);
    if (count == 0 || count > kMaxBuffers) {
        fault(core, Kind::BadParameter, site,
              fmt::format("InitBuffer is asked for {} buffers; a queue has 1 to {}", count, kMaxBuffers));
    }
    const uint64_t each = round_up(bytes, kBlockBytes);
    const uint32_t begin =
        take(core, arena_for(core, arena, queue.space, count, site), "InitBuffer", each * count, site);
    start_queue(core, queue, count, site);
    for (uint32_t i = 0; i < count; ++i) {
        add_to_queue(core, queue, static_cast<uint32_t>(begin + i * each), static_cast<uint32_t>(each),
                     arena != nullptr, site);
    }
}

void init_placed_queue(Queue& queue, const Placement* places, uint32_t count, Site site) {
    Core& core = core_with(queue.space, site);
    arena_for(core, nullptr, queue.space, count, site);
    place_queue(core, queue, {places, count}, false, site);
}

void init_pooled_queue(Queue& queue, const Placement* places, uint32_t count, Site site) {
    place_queue(core_with(queue.space, site), queue, {places, count}, true, site);
}

Span init_buffer(Arena* arena, Space space, uint32_t bytes, Site site) {
    Core& core = core_with(space, site);
    Arena& from = arena_for(core, arena, space, 1, site);
    const uint32_t left = from.end - from.next;
    // Assumed: the chip faults only when the part that does not fit is used, and kernels make TBufs for other types.
    const bool overhangs = arena == nullptr && bytes > left && bytes < machine::kScratchBegin / 2;
    const auto rounded = static_cast<uint32_t>(round_up(bytes, kBlockBytes));
    // A published library reserves more of the fixpipe buffer than the reference gives it, in every kernel.
    if (overhangs && space != Space::Fixpipe)
        machine::carry_on(core, site, [&] { return describe_full(core, from, "InitBuffer", rounded, site); });
    const uint32_t begin = take(core, from, "InitBuffer", overhangs ? left : bytes, site);
    const uint16_t slot = new_rows(core, 1, site);
    core.local.buffers[slot] = {
        .begin = begin, .bytes = rounded, .state = Buffer::State::Plain, .pooled = arena != nullptr, .declared = site};
    return hand_out(core, begin, rounded, slot, site);
}

Arena init_pool(Arena* arena, Space space, uint32_t bytes, const Arena* shared, Site site) {
    Core& core = core_with(space, site);
    Arena overlay = shared != nullptr ? Arena{shared->begin, shared->begin, shared->end} : Arena{};
    Arena& source = shared != nullptr ? overlay : arena_for(core, arena, space, 0, site);
    const uint32_t begin = take(core, source, "InitBufPool", bytes, site);
    return {begin, begin, source.next};
}

void reset_pool(Arena& pool, Site site) {
    Core& core = core_at(site);
    machine::drain_pipes(core, Site());
    pool.next = pool.begin;
    for (Buffer& buffer : core.local.buffers) {
        if (buffer.pooled && buffer.begin >= pool.begin && buffer.begin < pool.end) buffer.retired = true;
    }
}

Span unclaimed_space(Space space, Site site) {
    Core& core = core_with(space, site);
    const uint32_t end = core.local[space].end - (space == Space::UB ? core.architecture->ub_reserved_bytes : 0);
    const uint32_t begin = std::min(core.local[space].claimed_end, end);
    return hand_out(core, begin, end - begin, kNoSlot, site);
}

Span buffer_view(const Span& buffer, uint64_t offset, uint64_t bytes, const char* name, Site site) {
    if (buffer.ref.data == nullptr || offset % kBlockBytes != 0 || offset + bytes > buffer.bytes) [[unlikely]] {
        Core& core = core_at(site);
        if (buffer.ref.data == nullptr)
            fault(core, Kind::QueueMisuse, site, fmt::format("{} is called on a TBuf that has no memory", name),
                  "call InitBuffer on it first");
        const Ref view{buffer.ref.data + offset, buffer.ref.owner};
        machine::check_on_chip(core, core.space_of(buffer.ref.data), view, bytes, kBlockBytes,
                               {name, site, "takes", "a tensor"});
    }
    return {{buffer.ref.data + offset, buffer.ref.owner}, static_cast<uint32_t>(bytes)};
}

Arena open_allocator(Space space, Site site) { return all_of(core_with(space, site).local[space]); }

Span allocate_tensor(Arena& arena, uint64_t bytes, Site site) {
    Core& core = core_at(site);
    arena.next = std::max(arena.next, memory_at(core, arena.begin).variables_end);
    return hand_out(core, take(core, arena, "Alloc", bytes, site), static_cast<uint32_t>(bytes), kNoSlot, site);
}

Span place_tensor(Space space, uint32_t address, uint64_t bytes, Site site) {
    Core& core = core_with(space, site);
    const OnChipMemory& memory = core.local[space];
    if (address + bytes > memory.bytes()) [[unlikely]] {
        const auto describe = [&] {
            return fmt::format("a tensor of {0} bytes is placed at {1} byte {2}, and {1} has {3} bytes", bytes,
                               name_of(space), address, memory.bytes());
        };
        constexpr const char* kRemedy = "the address counts bytes and the size counts elements";
        if (address >= memory.bytes()) fault(core, Kind::BufferOverflow, site, describe(), kRemedy);
        // The chip knows only the address. A use of the part that does not exist is reported on its own.
        if (machine::should_warn(core, site)) machine::warn(core, Kind::BufferOverflow, site, describe(), kRemedy);
    }
    const auto room = static_cast<uint32_t>(std::min<uint64_t>(bytes, memory.bytes() - address));
    return {hand_out(core, memory.begin + address, room, kNoSlot, site).ref,
            static_cast<uint32_t>(std::min<uint64_t>(bytes, UINT32_MAX))};
}

void* static_address(const StaticBuffer& buffer) {
    Core& core = core_with(buffer.space, buffer.site);
    machine::LocalMemory& local = core.local;
    for (const uint16_t slot : local.variable_slots) {
        const Buffer& known = local.buffers[slot];
        // All `extern` arrays are one.
        if (known.variable == &buffer || (buffer.bytes == 0 && known.variable->bytes == 0))
            return local.ub + known.begin;
    }
    OnChipMemory& memory = local[buffer.space];
    const auto start =
        static_cast<uint32_t>(std::min<uint64_t>(round_up(memory.claimed_end, buffer.alignment), memory.end));
    Arena rest{memory.begin, start, memory.end};
    const uint64_t wanted = buffer.bytes != 0 ? buffer.bytes : core.launch->spec().dynamic_ub_bytes;
    if (wanted == 0) {
        fault(core, Kind::BadParameter, buffer.site,
              fmt::format("{} is an extern array, and the launch gave it no bytes", buffer.name),
              "pass its size as the second argument of <<<>>>");
    }
    const uint32_t begin = take(core, rest, buffer.name, wanted, buffer.site);
    const uint16_t slot = new_rows(core, 1, buffer.site);
    local.buffers[slot] = {.begin = begin,
                           .bytes = rest.next - begin,
                           .state = Buffer::State::Plain,
                           .declared = buffer.site,
                           .variable = &buffer};
    local.variable_slots.push_back(slot);
    memory.variables_end = rest.next;
    memory.arena.next = std::max(memory.arena.next, rest.next);
    return hand_out(core, begin, rest.next - begin, slot, buffer.site).ref.data;
}

void* local_pointer(Space space, uint64_t address, Site site) {
    constexpr uint64_t kLowestHostAddress = uint64_t{1} << 24U;
    if (address >= kLowestHostAddress) return reinterpret_cast<void*>(address);
    Core& core = core_with(space, site);
    OnChipMemory& memory = core.local[space];
    fill_up_to(core, memory, memory.end);  // nothing says how far the pointer will go
    // A pointer that was cut down to 32 bits holds an offset, not an address.
    return core.local.ub + (machine::space_at(address) == space ? address : memory.begin + address);
}

uint64_t local_address(const void* pointer) {
    const Core* core = machine::running_core;
    if (core == nullptr || pointer == nullptr) return 0;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(core->local.ub);
    return offset < machine::kOnChipBytes ? offset % kSpaceStride : offset;
}

}  // namespace toprope::abi

int64_t toprope_on_chip_pointer(int64_t space, int64_t address, const char* file, int64_t line) {
    using namespace toprope;
    return reinterpret_cast<int64_t>(toprope::abi::local_pointer(static_cast<toprope::abi::Space>(space),
                                                                 static_cast<uint64_t>(address),
                                                                 Site(file, static_cast<uint32_t>(line))));
}

int64_t toprope_on_chip_address(int64_t pointer) noexcept {
    using namespace toprope;
    const auto* const place = reinterpret_cast<const void*>(pointer);
    const machine::Core* const core = machine::running_core;
    const bool is_on_chip = core != nullptr && core->space_of(place) != toprope::abi::Space::Global;
    return is_on_chip ? static_cast<int64_t>(toprope::abi::local_address(place)) : pointer;
}
