#include "profile/recorder.h"

#include <bit>

#include "machine/memory/bounds.h"
#include "machine/pipes/automatic_sync.h"
#include "profile/memory_system.h"
#include "profile/vector_cost.h"

namespace toprope::profile {
namespace {

using abi::Space;
using machine::TouchedBytes;
using Step = Event::Kind;
using Cause = machine::Handover::Cause;
namespace work = machine::work;

constexpr size_t kMostSources = 4096;
constexpr size_t kMostClaims = 256;
constexpr uintptr_t kScalarLineBytes = 64;

// These waits stand for a buffer's being free again, and not for data.
bool flows_backwards(Pipe from, Pipe to) {
    constexpr uint8_t kStage[abi::kPipeCount] = {0, 3, 3, 2, 1, 4, 0, 4};
    return to != Pipe::S && kStage[index_of(from)] > kStage[index_of(to)];
}

uint16_t route_of(const machine::Handover& flag) {
    return static_cast<uint16_t>(index_of(flag.from) * abi::kPipeCount + index_of(flag.to));
}

bool is_only_buffer(const machine::Core& core, uint16_t slot) {
    const std::vector<machine::Buffer>& buffers = core.local.buffers;
    return buffers[slot].index == 0 && (slot + 1U == buffers.size() || buffers[slot + 1].index == 0);
}

const TouchedBytes* first_global(std::span<const TouchedBytes> regions) {
    const auto found =
        std::ranges::find_if(regions, [](const TouchedBytes& region) { return region.allocation != nullptr; });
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

void Recorder::add_vector(const machine::Instruction& instruction, const work::Vector& work) {
    const uint64_t bytes = work.lanes != nullptr ? std::max<uint64_t>(work.lanes->dst.span_bytes, abi::kBlockBytes)
                                                 : instruction.writes.front().bytes;
    const VectorCost cost = work.lanes != nullptr ? cost_of(timing_, core_, *work.lanes)
                                                  : cost_of(timing_, core_, *work.record, static_cast<uint32_t>(bytes));
    add_work(instruction.name, instruction.site, Pipe::V, cost.cycles, cost.conflict_cycles);
    trace_.vector_operations += cost.operations;
    note_written(Pipe::V, work.record->dst.ref.data, bytes);
}

void Recorder::add_transfer(const char* name, Site site, Pipe pipe, const TouchedBytes& region, bool stores,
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

void Recorder::on(const machine::Instruction& instruction) {
    if (const auto* const vector = std::get_if<work::Vector>(&instruction.work))
        return add_vector(instruction, *vector);
    if (instruction.is_plain) {
        const TouchedBytes& written = instruction.writes.front();
        if (!instruction.stores()) note_written(instruction.pipe, written.ref.data, written.bytes);
        return add_transfer(instruction.name, instruction.site, instruction.pipe,
                            instruction.stores() ? written : instruction.reads.front(), instruction.stores());
    }
    if (const auto* const element = std::get_if<work::Element>(&instruction.work)) {
        // Only some builds tell of accesses through pointers, and all must get the same time.
        if (element->pointer_at == nullptr) add_element(instruction);
        return;
    }
    if (std::holds_alternative<work::CacheFlush>(instruction.work)) return add_flush();
    add_other(instruction);
}

[[gnu::noinline]] void Recorder::add_other(const machine::Instruction& instruction) {
    double on_chip_cycles = 0;
    for (const TouchedBytes& region : instruction.writes) {
        if (region.space == Space::Global || region.use != TouchedBytes::Use::Values) continue;
        const double rate = region.space == Space::L0A    ? timing_.l0a_bytes_per_cycle
                            : region.space == Space::L0B  ? timing_.l0b_bytes_per_cycle
                            : instruction.pipe == Pipe::V ? abi::kRepeatBytes
                                                          : timing_.other_bytes_per_cycle;
        on_chip_cycles += static_cast<double>(region.bytes * region.count) / rate;
        if (region.space == Space::UB) note_written(instruction.pipe, region.ref.data, region.span_bytes());
    }
    if (function_.add(instruction.work)) return;
    const bool ends_function = std::holds_alternative<work::FunctionEnd>(instruction.work);
    const auto cycles = static_cast<double>(ends_function ? function_.take_cycles() : cycles_of(instruction));
    const bool stores = first_global(instruction.writes) != nullptr;
    if (stores || first_global(instruction.reads) != nullptr) {
        double least_cycles = cycles;
        for (const TouchedBytes& region : stores ? instruction.writes : instruction.reads) {
            if (region.allocation == nullptr) continue;
            add_transfer(instruction.name, instruction.site, instruction.pipe, region, stores,
                         std::exchange(least_cycles, 0));
        }
        return;
    }
    if (cycles == 0 && on_chip_cycles == 0) return;
    trace_.has_simt |= std::holds_alternative<work::Threads>(instruction.work);
    if (instruction.pipe == Pipe::V && !std::holds_alternative<work::LocalCopy>(instruction.work))
        trace_.vector_operations += cycles * abi::kRepeatBytes / 2;
    if (instruction.pipe == Pipe::M) trace_.cube_cycles += cycles;
    if (instruction.pipe == Pipe::M && core_.enclosing_call != nullptr) spend(timing_.matmul_step_cycles);
    const double start = instruction.pipe == Pipe::V ? timing_.vector_start_cycles : timing_.cube_start_cycles;
    add_work(instruction.name, instruction.site, instruction.pipe, start + (cycles != 0 ? cycles : on_chip_cycles));
}

// Where the compiler orders the scalar unit after another pipe, it waits for all that the pipe has been given.
void Recorder::add_element(const machine::Instruction& access) {
    const TouchedBytes& element = (access.writes.empty() ? access.reads : access.writes).front();
    const machine::Allocation* const allocation = element.allocation;
    double cycles = timing_.element_cycles;
    if (allocation != nullptr) {
        const uintptr_t line = reinterpret_cast<uintptr_t>(element.ref.data) / kScalarLineBytes;
        // By offset, so that the result does not depend on where the host placed the buffer.
        const auto row =
            static_cast<uintptr_t>(element.ref.data - allocation->data) / kScalarLineBytes + 97 * allocation->serial;
        if (std::exchange(cached_lines_[row % cached_lines_.size()], line) != line) cycles += timing_.l2_latency_cycles;
    } else {
        for (const Pipe pipe : {Pipe::V, Pipe::MTE2}) {
            Written& written = written_[index_of(pipe)];
            if (element.ref.data < written.begin || element.ref.data >= written.end ||
                !machine::compiler_orders(core_, pipe, Pipe::S))
                continue;
            wait(Pipe::S, mark(pipe));
            written = {};
        }
    }
    count_call(source_for(access.name, access.site, Pipe::S), cycles);
    spend(cycles);
}

void Recorder::wait(Pipe pipe, uint32_t mark) {
    if (mark != kNoEvent) add(Step::Wait, pipe, 0, 0, mark);
}

void Recorder::wait_for_buffer(Pipe pipe, const Marks& marks, uint16_t route, const char* name, Site site) {
    if (marks.last == kNoEvent || !is_recording()) return;
    const uint32_t event = add(Step::Wait, pipe, source_for(name, site, Pipe::All), 0, marks.last);
    trace_.buffer_waits.push_back({event, marks.earlier, route});
}

// A long run is mostly queue calls after the last event that is kept.
bool Recorder::only_spends(const machine::Handover& end) {
    if (is_recording() || (end.cause != Cause::Filled && end.cause != Cause::Emptied)) return false;
    spend(timing_.queue_call_cycles);
    return true;
}

void Recorder::on(const machine::Release& end) {
    if (!only_spends(end)) add_release(end);
}

void Recorder::on(const machine::Acquire& end) {
    if (!only_spends(end)) add_acquire(end);
}

[[gnu::noinline]] void Recorder::add_release(const machine::Release& end) {
    switch (end.cause) {
        case Cause::Flag:
            spend(timing_.call_cycles);
            ids_used_[route_of(end)] |= static_cast<uint16_t>(1U << end.flag_id());
            break;
        case Cause::Filled:
        case Cause::Emptied: spend(timing_.queue_call_cycles); break;
        case Cause::Mutex: spend(2 * timing_.call_cycles); break;  // for its lock too, which may acquire nothing
        default: return;                                           // its acquire follows at once
    }
    if (end.token == machine::Handover::kOrdersNothing) return;
    if (end.token >= releases_.size()) releases_.resize(end.token + 1);
    releases_[end.token] = {mark(end.from), releases_[end.token].last};
}

[[gnu::noinline]] void Recorder::add_acquire(const machine::Acquire& end) {
    const Marks marks = end.token < releases_.size() ? releases_[end.token] : Marks();
    switch (end.cause) {
        case Cause::Flag:
            spend(timing_.call_cycles);
            if (end.to == Pipe::S) written_[index_of(end.from)] = {};
            if (flows_backwards(end.from, end.to) && core_.enclosing_call == nullptr)
                return wait_for_buffer(end.to, marks, route_of(end), "WaitFlag", end.site);
            return wait(end.to, marks.last);
        case Cause::Filled:
        case Cause::Emptied:
            spend(timing_.queue_call_cycles);
            if (end.cause == Cause::Emptied && marks.last != kNoEvent && is_only_buffer(core_, end.buffer_slot()))
                return wait_for_buffer(end.to, marks, kRoutes, "InitBuffer",
                                       core_.local.buffers[end.buffer_slot()].declared);
            return wait(end.to, marks.last);
        case Cause::Mutex: return wait(end.to, marks.last);
        case Cause::Barrier:
            spend(timing_.call_cycles);
            if (end.from == Pipe::All) return add_drain(end.site);
            // These units' start-up costs already stand for their own order.
            if (end.from != Pipe::V && end.from != Pipe::M) wait(end.to, mark(end.from));
            return;
        case Cause::Compiler: return wait(end.to, mark(end.from));
        case Cause::Hardware: return;  // piece by piece, so the two overlap
    }
}

void Recorder::add_drain(Site site) {
    const bool is_users = site.file() != nullptr && core_.enclosing_call == nullptr;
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

void Recorder::on(const machine::Claimed& claimed) {
    const uint32_t begin = claimed.begin;
    const uint32_t end = claimed.end;
    const Space space = machine::space_at(begin);
    uint32_t& peak = trace_.peak_bytes[static_cast<size_t>(space)];
    peak = std::max(peak, end - machine::base_of(space));
    const auto is_same = [&](const Claim& claim) { return claim.begin == begin && claim.end == end; };
    if (core_.block == 0 && trace_.claims.size() < kMostClaims && std::ranges::none_of(trace_.claims, is_same))
        trace_.claims.push_back({begin, end, claimed.site, {}});
}

void Recorder::on(const machine::SignalSent& signal) {
    const Pipe pipe = signal.pipe;
    spend(timing_.call_cycles);
    if (pipe == Pipe::All) keep_last_drain();
    if (is_recording()) trace_.signal_marks.push_back(mark(pipe == Pipe::All ? Pipe::S : pipe));
}

void Recorder::on(const machine::SignalsReceived& received) {
    spend(timing_.call_cycles);
    if (add(Step::Receive, received.pipe, 0, 0, static_cast<uint32_t>(trace_.cross_core_waits.size())) != kNoEvent)
        trace_.cross_core_waits.push_back({{received.signals.begin(), received.signals.end()}});
}

void Recorder::on(const machine::AllCoresMet& meeting) {
    keep_last_drain();
    if (is_recording()) trace_.meeting_marks.push_back(mark(Pipe::S));
    if (add(Step::Receive, Pipe::S, 0, 0, static_cast<uint32_t>(trace_.cross_core_waits.size())) != kNoEvent)
        trace_.cross_core_waits.push_back({{}, meeting.cores, meetings_++});
}

// A core that flushes this often is waiting for another through memory, for as long as the host's threads made it.
void Recorder::add_flush() {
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

void Recorder::on(const machine::BlockEnded& /*event*/) {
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
