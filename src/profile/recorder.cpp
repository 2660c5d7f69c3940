#include "profile/recorder.h"

#include <bit>

#include "machine/memory/bounds.h"
#include "profile/memory_system.h"

namespace toprope::profile {
namespace {

using abi::Space;
using machine::Region;
using Step = Event::Kind;

constexpr size_t kMostSources = 4096;
constexpr size_t kMostClaims = 256;
constexpr uintptr_t kScalarLineBytes = 64;

// These waits stand for a buffer's being free again, and not for data.
bool flows_backwards(Pipe from, Pipe to) {
    constexpr uint8_t kStage[abi::kPipeCount] = {0, 3, 3, 2, 1, 4, 0, 4};
    return to != Pipe::S && kStage[index_of(from)] > kStage[index_of(to)];
}

const Region* first_global(std::span<const Region> regions) {
    const auto found = std::ranges::find_if(regions, [](const Region& region) { return region.allocation != nullptr; });
    return found == regions.end() ? nullptr : &*found;
}

}  // namespace

Recorder::Recorder(const Timing& timing, machine::Core& core, size_t most_events, std::function<void(Trace)> hand_over)
    : timing_(timing), core_(core), most_events_(most_events), hand_over_(std::move(hand_over)) {
    trace_.sources.push_back({"other calls", Site(), Pipe::S});
}

void Recorder::spend(double scalar_cycles) {
    scalar_cycles_ += scalar_cycles;
    trace_.work += scalar_cycles;
}

uint16_t Recorder::source_for(const char* name, Site site, Pipe pipe) {
    const auto is_it = [&](const Source& source) {
        return source.name == name && source.site.line() == site.line() && source.site.file() == site.file() &&
               source.pipe == pipe;
    };
    uint16_t& known = known_sources_[(site.line() * 8 + index_of(pipe)) % known_sources_.size()];
    if (is_it(trace_.sources[known])) [[likely]]
        return known;
    const auto found = std::ranges::find_if(trace_.sources, is_it);
    if (found == trace_.sources.end() && trace_.sources.size() == kMostSources) return 0;
    known = static_cast<uint16_t>(found - trace_.sources.begin());
    if (found == trace_.sources.end()) trace_.sources.push_back({name, site, pipe});
    return known;
}

uint32_t Recorder::add(Event::Kind kind, Pipe pipe, uint16_t source, double cycles, uint32_t detail) {
    if (!is_recording()) return kNoEvent;
    trace_.events.push_back(
        {kind, pipe, source, static_cast<float>(std::exchange(scalar_cycles_, 0)), static_cast<float>(cycles), detail});
    trace_.recorded_work = trace_.work;
    return static_cast<uint32_t>(trace_.events.size() - 1);
}

Source& Recorder::count_call(uint16_t source, double cycles) {
    Source& totals = trace_.sources[source];
    ++totals.calls;
    totals.recorded_calls += is_recording() ? 1 : 0;
    totals.cycles += cycles;
    return totals;
}

void Recorder::add_work(const char* name, Site site, Pipe pipe, double cycles, double conflict_cycles) {
    const uint16_t source = source_for(name, site, pipe);
    spend(timing_.call_cycles);
    trace_.work += cycles;
    busy_pipes_ |= 1U << index_of(pipe);
    count_call(source, cycles).conflict_cycles += conflict_cycles;
    add(Step::Work, pipe, source, cycles, static_cast<uint32_t>(conflict_cycles));
}

void Recorder::note_written(Pipe pipe, const char* address, uint64_t bytes) {
    Written& written = written_[index_of(pipe)];
    written = {written.begin == nullptr ? address : std::min(written.begin, address),
               std::max(written.end, address + bytes)};
}

void Recorder::add_vector(const abi::VectorInstruction& instruction, const VectorCost& cost, uint64_t written_bytes) {
    add_work(instruction.name, instruction.site, Pipe::V, cost.cycles, cost.conflict_cycles);
    trace_.vector_operations += cost.operations;
    note_written(Pipe::V, instruction.dst.ref.data, written_bytes);
}

void Recorder::vector(const machine::VectorStep& step) {
    add_vector(step.instruction, cost_of(timing_, core_, step),
               std::max<uint64_t>(step.dst.span_bytes, abi::kBlockBytes));
}

void Recorder::plain_vector(const abi::VectorInstruction& instruction, uint32_t bytes) {
    add_vector(instruction, cost_of(timing_, core_, instruction, bytes), bytes);
}

void Recorder::add_transfer(const char* name, Site site, Pipe pipe, const Region& region, bool stores,
                            double least_cycles) {
    const bool is_one_row = region.count == 1 || region.pitch == region.bytes;
    Transfer transfer{reinterpret_cast<uintptr_t>(region.ref.data),
                      is_one_row ? 0 : region.pitch,
                      static_cast<uint32_t>(is_one_row ? region.span_bytes() : region.bytes),
                      is_one_row ? 1 : region.count,
                      0,
                      stores,
                      region.ref.bypasses_l2()};
    const double cycles = std::max(least_cycles, pipe_cycles(timing_, transfer, 0));
    const uint16_t source = source_for(name, site, pipe);
    spend(timing_.call_cycles);
    trace_.work += cycles;
    busy_pipes_ |= 1U << index_of(pipe);
    Source& totals = count_call(source, cycles);
    totals.global_bytes += region.bytes * region.count;
    totals.misaligned_bytes += misaligned_bytes(timing_, transfer);
    if (!is_recording()) return;
    const auto address = reinterpret_cast<uintptr_t>(region.allocation->data);
    const auto buffer = std::ranges::find(trace_.buffers, address, &GlobalBuffer::address);
    transfer.buffer = static_cast<uint32_t>(buffer - trace_.buffers.begin());
    if (buffer == trace_.buffers.end()) trace_.buffers.push_back({address, region.allocation->bytes});
    add(Step::Transfer, pipe, source, least_cycles, static_cast<uint32_t>(trace_.transfers.size()));
    trace_.transfers.push_back(transfer);
}

void Recorder::copy(const machine::CopyStep& step) {
    const abi::CopyInstruction& copy = step.instruction;
    const bool stores = step.pipe == Pipe::MTE3;
    if (!stores) note_written(step.pipe, copy.dst.data, step.dst.span_bytes(step.bursts));
    if (step.allocation == nullptr) {
        const auto repeats =
            static_cast<double>(machine::round_up(step.src.bytes, abi::kRepeatBytes)) / abi::kRepeatBytes;
        return add_work(copy.name, copy.site, step.pipe, timing_.vector_start_cycles + step.bursts * repeats);
    }
    const machine::CopySide& side = stores ? step.dst : step.src;
    add_transfer(copy.name, copy.site, step.pipe,
                 {.ref = *side.ref,
                  .space = Space::Global,
                  .role = "",
                  .bytes = side.bytes,
                  .count = step.bursts,
                  .pitch = side.pitch,
                  .allocation = step.allocation},
                 stores);
}

void Recorder::plain_copy(const abi::CopyInstruction& instruction, machine::Allocation& allocation, uint32_t bytes) {
    const bool stores = instruction.route == abi::Route::LocalToGlobal;
    if (!stores) note_written(Pipe::MTE2, instruction.dst.data, bytes);
    add_transfer(instruction.name, instruction.site, stores ? Pipe::MTE3 : Pipe::MTE2,
                 {.ref = stores ? instruction.dst : instruction.src,
                  .space = Space::Global,
                  .role = "",
                  .bytes = bytes,
                  .allocation = &allocation},
                 stores);
}

void Recorder::operation(const machine::Operation& operation) {
    const auto cycles = static_cast<double>(operation.cycles);
    double on_chip_cycles = 0;
    for (const Region& region : operation.writes) {
        if (region.space == Space::Global || region.is_scratch) continue;
        const double rate = region.space == Space::L0A   ? timing_.l0a_bytes_per_cycle
                            : region.space == Space::L0B ? timing_.l0b_bytes_per_cycle
                            : operation.pipe == Pipe::V  ? abi::kRepeatBytes
                                                         : timing_.other_bytes_per_cycle;
        on_chip_cycles += static_cast<double>(region.bytes * region.count) / rate;
        if (region.space == Space::UB) note_written(operation.pipe, region.ref.data, region.span_bytes());
    }
    const bool stores = first_global(operation.writes) != nullptr;
    if (stores || first_global(operation.reads) != nullptr) {
        double least_cycles = cycles;
        for (const Region& region : stores ? operation.writes : operation.reads) {
            if (region.allocation == nullptr) continue;
            add_transfer(operation.name, operation.site, operation.pipe, region, stores,
                         std::exchange(least_cycles, 0));
        }
        return;
    }
    // A vector function's loads and stores follow V and have no cycles: the function as a whole brings those.
    const bool is_part = operation.pipe == Pipe::V && (operation.follows >> index_of(Pipe::V) & 1U) != 0;
    if (cycles == 0 && (on_chip_cycles == 0 || is_part)) return;
    trace_.has_simt |= operation.is_threads;
    if (operation.pipe == Pipe::V) trace_.vector_operations += cycles * abi::kRepeatBytes / 2;
    if (operation.pipe == Pipe::M) trace_.cube_cycles += cycles;
    if (operation.pipe == Pipe::M && core_.composite != nullptr) spend(timing_.matmul_step_cycles);
    const double start = operation.pipe == Pipe::V ? timing_.vector_start_cycles : timing_.cube_start_cycles;
    add_work(operation.name, operation.site, operation.pipe, start + (cycles != 0 ? cycles : on_chip_cycles));
}

// Where the compiler orders the scalar unit after another pipe, it waits for all that the pipe has been given.
void Recorder::scalar(const abi::ScalarAccess& access, machine::Allocation* allocation) {
    double cycles = timing_.element_cycles;
    if (allocation != nullptr) {
        const uintptr_t line = reinterpret_cast<uintptr_t>(access.ref.data) / kScalarLineBytes;
        // By offset, so that the result does not depend on where the host placed the buffer.
        const auto row =
            static_cast<uintptr_t>(access.ref.data - allocation->data) / kScalarLineBytes + 97 * allocation->serial;
        if (std::exchange(cached_lines_[row % cached_lines_.size()], line) != line) cycles += timing_.l2_latency_cycles;
    } else if (core_.build.auto_sync) {
        for (const Pipe pipe : {Pipe::V, Pipe::MTE2}) {
            Written& written = written_[index_of(pipe)];
            if (access.ref.data < written.begin || access.ref.data >= written.end) continue;
            wait(Pipe::S, mark(pipe));
            written = {};
        }
    }
    count_call(source_for(access.name, access.site, Pipe::S), cycles);
    spend(cycles);
}

void Recorder::compare_mask_moved(const abi::Ref& /*tensor*/, bool to_register, Site site) {
    add_work(to_register ? "SetCmpMask" : "GetCmpMask", site, Pipe::V, timing_.vector_start_cycles);
}

void Recorder::result_register_read(Site /*site*/) { wait(Pipe::S, mark(Pipe::V)); }

void Recorder::wait(Pipe pipe, uint32_t mark) {
    if (mark != kNoEvent) add(Step::Wait, pipe, 0, 0, mark);
}

void Recorder::wait_for_buffer(Pipe pipe, const Marks& marks, uint16_t route, const char* name, Site site) {
    if (marks.last == kNoEvent || !is_recording()) return;
    const uint32_t event = add(Step::Wait, pipe, source_for(name, site, Pipe::All), 0, marks.last);
    trace_.buffer_waits.push_back({event, marks.earlier, route});
}

void Recorder::flag_set(Pipe from, Pipe to, uint32_t id, Site /*site*/) {
    const size_t route = index_of(from) * abi::kPipeCount + index_of(to);
    spend(timing_.call_cycles);
    ids_used_[route] |= static_cast<uint16_t>(1U << (id % kFlagIds));
    Marks& marks = flags_[route * kFlagIds + id % kFlagIds];
    marks = {mark(from), marks.last};
}

void Recorder::flag_awaited(Pipe from, Pipe to, uint32_t id, Site site) {
    const auto route = static_cast<uint16_t>(index_of(from) * abi::kPipeCount + index_of(to));
    const Marks& marks = flags_[route * kFlagIds + id % kFlagIds];
    spend(timing_.call_cycles);
    if (to == Pipe::S) written_[index_of(from)] = {};
    if (flows_backwards(from, to) && core_.composite == nullptr)
        wait_for_buffer(to, marks, route, "WaitFlag", site);
    else
        wait(to, marks.last);
}

void Recorder::mutex_locked(Pipe pipe, uint32_t id, Site /*site*/) {
    spend(timing_.call_cycles);
    if (unlocks_[id].pipe != pipe) wait(pipe, unlocks_[id].mark);
}

void Recorder::mutex_unlocked(Pipe pipe, uint32_t id) {
    spend(timing_.call_cycles);
    unlocks_[id] = {pipe, mark(pipe)};
}

void Recorder::barrier(Pipe pipe, Site site) {
    spend(timing_.call_cycles);
    if (pipe != Pipe::All) {
        // The vector unit's start-up cost already stands for its own order.
        if (pipe != Pipe::V && pipe != Pipe::M) wait(pipe, mark(pipe));
        return;
    }
    const bool is_users = site.file() != nullptr && core_.composite == nullptr;
    const uint16_t source = is_users ? source_for("PipeBarrier", site, Pipe::All) : 0;
    for (; busy_pipes_ != 0; busy_pipes_ &= busy_pipes_ - 1) {
        const uint32_t done = mark(static_cast<Pipe>(std::countr_zero(busy_pipes_)));
        if (done != kNoEvent) add(is_users ? Step::Drain : Step::Wait, Pipe::S, source, 0, done);
    }
    written_ = {};
}

// The barrier just recorded was part of a wait for other cores, so it is not one to advise against.
void Recorder::keep_last_drain() {
    for (auto event = trace_.events.rbegin(); event != trace_.events.rend() && is_recording(); ++event) {
        if (event->kind != Step::Drain && event->kind != Step::Mark) break;
        if (event->kind == Step::Drain) event->kind = Step::Wait;
    }
}

void Recorder::queue(machine::QueueEvent event, uint16_t slot, abi::Handoff pipes) {
    using machine::QueueEvent;
    spend(timing_.queue_call_cycles);
    if (pipes.from == pipes.to || !is_recording()) return;
    if (slot >= queue_marks_.size()) queue_marks_.resize(slot + 1U);
    Marks& marks = queue_marks_[slot][event == QueueEvent::Enqueue || event == QueueEvent::Dequeue ? 0 : 1];
    const std::vector<machine::Buffer>& buffers = core_.local.buffers;
    const bool is_only_buffer =
        buffers[slot].index == 0 && (slot + 1U == buffers.size() || buffers[slot + 1].index == 0);
    if (event == QueueEvent::Enqueue || event == QueueEvent::Free)
        marks = {mark(pipes.from), marks.last};
    else if (event == QueueEvent::Alloc && is_only_buffer)
        wait_for_buffer(pipes.to, marks, kRoutes, "InitBuffer", buffers[slot].declared);
    else
        wait(pipes.to, marks.last);
}

void Recorder::claimed(uint32_t begin, uint32_t end, Site site) {
    const Space space = machine::space_at(begin);
    uint32_t& peak = trace_.peak_bytes[static_cast<size_t>(space)];
    peak = std::max(peak, end - machine::base_of(space));
    const auto is_same = [&](const Claim& claim) { return claim.begin == begin && claim.end == end; };
    if (core_.block == 0 && trace_.claims.size() < kMostClaims && std::ranges::none_of(trace_.claims, is_same))
        trace_.claims.push_back({begin, end, site, {}});
}

void Recorder::signal_sent(Pipe pipe, Site /*site*/) {
    spend(timing_.call_cycles);
    if (pipe == Pipe::All) keep_last_drain();
    if (is_recording()) trace_.signal_marks.push_back(mark(pipe == Pipe::All ? Pipe::S : pipe));
}

// The model holds every pipe, whichever waits.
void Recorder::signals_received(std::span<const machine::Signal> signals, Pipe /*pipe*/, Site /*site*/) {
    spend(timing_.call_cycles);
    if (add(Step::Receive, Pipe::S, 0, 0, static_cast<uint32_t>(trace_.receipts.size())) != kNoEvent)
        trace_.receipts.push_back({{signals.begin(), signals.end()}});
}

void Recorder::sync_all(uint32_t cores) {
    keep_last_drain();
    if (is_recording()) trace_.meeting_marks.push_back(mark(Pipe::S));
    if (add(Step::Receive, Pipe::S, 0, 0, static_cast<uint32_t>(trace_.receipts.size())) != kNoEvent)
        trace_.receipts.push_back({{}, cores, meetings_++});
}

// A core that flushes this often is waiting for another through memory, for as long as the host's threads made it.
void Recorder::scalar_cache_flushed(const void* /*address*/) {
    constexpr uint32_t kMoreThanAnyPlanned = 4096;
    trace_.has_unmodelled_wait |= ++flushes_ > kMoreThanAnyPlanned;
    spend(timing_.element_cycles);
}

void Recorder::name_claims() {
    std::erase_if(trace_.claims,
                  [&](const Claim& claim) { return !machine::has_space(core_, machine::space_at(claim.begin)); });
    for (Claim& claim : trace_.claims) {
        const auto buffer = std::ranges::find(core_.local.buffers, claim.begin, &machine::Buffer::begin);
        if (buffer != core_.local.buffers.end() && buffer->declared.line() == claim.site.line())
            claim.name = name_of(*buffer);
    }
}

void Recorder::finished(bool /*completed*/) {
    // The scalar work since the last event needs one to carry it.
    if (is_recording()) mark(Pipe::S);
    // Flags that take turns with several ids belong to several buffers already.
    std::erase_if(trace_.buffer_waits, [&](const BufferWait& wait) {
        return wait.route != kRoutes && std::popcount(ids_used_[wait.route]) > 1;
    });
    trace_.core = core_.id();
    trace_.kind = core_.kind;
    trace_.kernel_site = core_.kernel_site;
    for (size_t space = 1; space < abi::kSpaceCount; ++space) {
        if (!machine::has_space(core_, static_cast<Space>(space))) trace_.peak_bytes[space] = 0;
    }
    name_claims();
    hand_over_(std::move(trace_));
    delete this;
}

}  // namespace toprope::profile
