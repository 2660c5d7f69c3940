// Vector instructions and copies.
#include "check/core_checker.h"

#include <fmt/format.h>

#include "check/launch_checker.h"
#include "check/overlap.h"
#include "machine/memory/bounds.h"

namespace toprope::check {

using machine::Buffer;
using machine::CopyStep;
using machine::Footprint;
using machine::VectorStep;

namespace {

Run run_of(const machine::CopySide& side, uint32_t bursts, const char* base, Tick tick, const Source& source) {
    const auto begin = static_cast<uint64_t>(side.ref->data - base);
    return {begin, begin + side.span_bytes(bursts), side.pitch, tick, static_cast<uint32_t>(side.bytes), bursts, 0,
            source};
}

}  // namespace

void CoreChecker::start(LaunchChecker& launch, machine::Core& core) {
    launch_ = &launch;
    core_ = &core;
    order_ = {};
    definedness_.start(core);
    names_.clear();
    queue_flags_.clear();
    receipts_.clear();
    deposits_.clear();
    raised_.clear();
    unlocks_.clear();
    phase_ = 0;
    possible_poll_.reset();
    recorded_until_ = loop_tick_ = last_flush_ = whole_cache_flush_ = last_scalar_tick_ = 0;
    unflushed_.clear();
    references_ = {};
}

MemoryLog& CoreChecker::log_of(machine::Allocation& allocation) {
    for (size_t index = 0; index < globals_in_use_; ++index) {
        if (globals_[index]->allocation.get() == &allocation) return *globals_[index];
    }
    if (globals_in_use_ == globals_.size()) globals_.push_back(std::make_unique<MemoryLog>());
    MemoryLog& log = *globals_[globals_in_use_++];
    log.allocation = *std::ranges::find(core_->allocations, &allocation, &machine::AllocationPtr::get);
    return log;
}

void CoreChecker::check_lease(const abi::Ref& ref, const char* call, Site site) {
    if (ref.slot() >= core_->local.buffers.size()) return;
    const Buffer& buffer = core_->local.buffers[ref.slot()];
    if ((buffer.state == Buffer::State::Free || buffer.lease != ref.lease()) && !buffer.retired) [[unlikely]]
        report_freed(ref, call, site);
}

void CoreChecker::report_freed(const abi::Ref& ref, const char* call, Site site) {
    const Buffer& buffer = core_->local.buffers[ref.slot()];
    findings_.add(Kind::UseAfterFree, Where(site), {}, [&] {
        const bool is_free = buffer.state == Buffer::State::Free;
        return Finding{
            Kind::UseAfterFree, machine::place_of(site),
            fmt::format("{} uses {} after FreeTensor, when the queue may be filling it again", call, name_of(buffer)),
            "call FreeTensor after the tensor's last use"}
            .with_note(machine::place_of(buffer.changed),
                       is_free ? "it was freed here" : "it has been freed, and now belongs to this call");
    });
}

void CoreChecker::report_undefined(const Where& where, std::string_view what, const Garbage& garbage) {
    findings_.add(Kind::Uninitialized, where, garbage.origin.where, [&] {
        Finding finding{Kind::Uninitialized, where.place(), std::string(what),
                        "write every element before it is used, for example with Duplicate, or leave the tail out with "
                        "a count or a mask"};
        finding.notes.push_back(garbage.origin.note());
        if (garbage.store != Where())
            finding.notes.push_back({garbage.store.place(), "this store carried them to global memory"});
        return finding;
    });
}

template <class Visit>
void CoreChecker::for_each_access(const VectorStep& step, Tick tick, Visit&& visit) const {
    const abi::VectorInstruction& instruction = step.instruction;
    const auto source_of = [&](const abi::Ref& ref) {
        return Source{instruction.name, Where(instruction.site), ref.is_tensor()};
    };
    const auto operand = [&](const Footprint& footprint, bool writes) {
        if (!footprint) return;
        const uint64_t base = core_->offset_of(footprint.ref->data);
        footprint.for_each_run([&](uint64_t begin, uint64_t end) {
            visit(Access{Pipe::V, writes, footprint.ref->slot(),
                         single_access(base + begin / 8, (end + 7) / 8 - begin / 8, tick, source_of(*footprint.ref))});
        });
    };
    operand(step.src0, false);
    operand(step.src1, false);
    operand(step.choices, false);
    operand(step.dst, true);
    operand(step.scratch, true);
    if (step.picks.empty()) return;
    // Assumed: a gather depends on all that lies between its lowest and its highest source.
    const auto [lowest, highest] = std::ranges::minmax(step.picks, {}, &machine::Pick::source);
    visit(Access{Pipe::V, false, instruction.src0.ref.slot(),
                 single_access(lowest.source, highest.source + highest.bytes - lowest.source, tick,
                               source_of(instruction.src0.ref))});
    if (step.dst) return;
    if (instruction.op == abi::VectorOp::Scatter) {
        for (const machine::Pick& pick : step.picks)
            visit(Access{Pipe::V, true, instruction.dst.ref.slot(),
                         single_access(pick.destination, pick.bytes, tick, source_of(instruction.dst.ref))});
        return;
    }
    visit(Access{Pipe::V, true, instruction.dst.ref.slot(),
                 single_access(step.picks.front().destination, step.picks.size() * lowest.bytes, tick,
                               source_of(instruction.dst.ref))});
}

void CoreChecker::vector(const VectorStep& step) {
    const abi::VectorInstruction& instruction = step.instruction;
    for (const abi::VectorOperand* operand :
         {&instruction.dst, &instruction.src0, &instruction.src1, &instruction.extra}) {
        check_lease(operand->ref, instruction.name, instruction.site);
    }
    // All are checked before any is logged, or the instruction would race with itself.
    const Tick tick = order_.now() + 1;
    for_each_access(step, tick, [&](const Access& access) { races_.check(*core_, local_, access); });
    for_each_access(step, order_.next_tick(),
                    [&](const Access& access) { local_.add(access.pipe, access.writes, access.run); });
    check_overlap(*core_, step, findings_);
    if (instruction.op >= abi::VectorOp::Gather) {
        if (const std::optional<Origin> origin = definedness_.first_undefined(step.src1)) {
            report_undefined(Where(instruction.site),
                             fmt::format("uninitialised values choose what {} takes", instruction.name), {*origin, {}});
        }
    }
    definedness_.follow(step);
}

[[gnu::flatten]] void CoreChecker::plain_vector(const abi::VectorInstruction& instruction, uint32_t bytes) {
    const Source source{instruction.name, Where(instruction.site), true};
    const auto bytes_of = [&](const abi::VectorOperand& operand) {
        const uint64_t begin = core_->offset_of(operand.ref.data);
        return Interval{begin, begin + bytes};
    };
    const auto check = [&](const abi::VectorOperand& operand, bool writes) {
        check_lease(operand.ref, instruction.name, instruction.site);
        races_.check(*core_, local_, Pipe::V, writes, operand.ref.slot(), bytes_of(operand), source);
    };
    const bool is_binary = instruction.src1.type != abi::Type::None;
    check(instruction.src0, false);
    if (is_binary) check(instruction.src1, false);
    check(instruction.dst, true);
    const Tick tick = order_.next_tick();
    local_.add(Pipe::V, false, bytes_of(instruction.src0), tick, source);
    if (is_binary) local_.add(Pipe::V, false, bytes_of(instruction.src1), tick, source);
    local_.add(Pipe::V, true, bytes_of(instruction.dst), tick, source);

    const auto is_defined = [&](const abi::VectorOperand& operand) {
        return !definedness_.first_undefined(bytes_of(operand));
    };
    if (is_defined(instruction.src0) && (!is_binary || is_defined(instruction.src1)) &&
        (!abi::reads_destination(instruction.op) || is_defined(instruction.dst))) {
        definedness_.define(bytes_of(instruction.dst));
    } else {
        definedness_.follow_plain(instruction);
    }
}

void CoreChecker::compare_mask_moved(const abi::Ref& tensor, bool to_register, Site site) {
    const Source source{to_register ? "SetCmpMask" : "GetCmpMask", Where(site), tensor.is_tensor()};
    check_lease(tensor, source.name, site);
    const Access access{
        Pipe::V, !to_register, tensor.slot(),
        single_access(core_->offset_of(tensor.data), sizeof(machine::LaneMask), order_.now() + 1, source)};
    races_.check(*core_, local_, access);
    order_.next_tick();
    local_.add(access.pipe, access.writes, access.run);
    if (!to_register) definedness_.define(access.run.span());
}

void CoreChecker::copy(const CopyStep& step) {
    const abi::CopyInstruction& instruction = step.instruction;
    const Source source{instruction.name, Where(instruction.site),
                        instruction.dst.is_tensor() && instruction.src.is_tensor(), step.atomic != abi::Combine::None};
    if (step.pipe != Pipe::MTE2) check_lease(instruction.src, instruction.name, instruction.site);
    if (step.pipe != Pipe::MTE3) check_lease(instruction.dst, instruction.name, instruction.site);
    // A constant in the program has no allocation, and nothing to race with.
    MemoryLog* const global = step.allocation != nullptr ? &log_of(*step.allocation) : nullptr;
    MemoryLog* const from = step.pipe == Pipe::MTE2 ? global : &local_;
    MemoryLog* const to = step.pipe == Pipe::MTE3 ? global : &local_;
    const auto base_of = [&](const MemoryLog* log) {
        return log == &local_ ? core_->local.ub : log != nullptr ? step.allocation->data : nullptr;
    };
    const Access read{step.pipe, false, instruction.src.slot(),
                      run_of(step.src, step.bursts, base_of(from), order_.now() + 1, source)};
    const Access write{step.pipe, true, instruction.dst.slot(),
                       run_of(step.dst, step.bursts, base_of(to), order_.now() + 1, source)};
    if (from != nullptr) races_.check(*core_, *from, read);
    if (to != nullptr) races_.check(*core_, *to, write);
    if (step.pipe == Pipe::MTE2 && from != nullptr) check_not_cached(*from, read.run);
    order_.next_tick();
    if (from != nullptr) from->add(step.pipe, false, read.run);
    if (to != nullptr) to->add(step.pipe, true, write.run);

    if (step.pipe == Pipe::MTE2) return load(step, read.run, write.run);
    if (step.pipe == Pipe::MTE3) return store(step, write.run, read.run);
    for (uint32_t burst = 0; burst < step.bursts; ++burst)
        definedness_.copy(write.run.piece(burst).begin, read.run.piece(burst).begin, step.src.bytes);
}

void CoreChecker::load(const CopyStep& step, const Run& global, const Run& local) {
    GlobalShadow* const shadow = step.allocation != nullptr ? &GlobalShadow::of(*step.allocation) : nullptr;
    const bool may_be_undefined =
        shadow != nullptr && (!shadow->is_all_defined() || global.end > step.allocation->bytes);
    // Without padding, the rest of the block repeats the first element. That is as good as garbage in a sum.
    const bool pads_with_garbage = step.dst.bytes != step.src.bytes && !step.pads_with_value;
    for (uint32_t burst = 0; burst < step.bursts; ++burst) {
        const Interval row = local.piece(burst);
        const uint64_t data = row.begin + step.left_pad_bytes;
        if (pads_with_garbage) definedness_.spoil(row, {global.source.where, Origin::Kind::Padding});
        definedness_.define(pads_with_garbage ? Interval{data, data + step.src.bytes} : row);
        if (may_be_undefined) load_undefined(*shadow, global.piece(burst), data);
    }
    if (shadow != nullptr) note_possible_poll(*step.allocation, global.span());
}

void CoreChecker::note_possible_poll(machine::Allocation& allocation, const Interval& bytes) {
    constexpr uint64_t kLargestFlags = 4096;
    if (loop_tick_ != 0 && is_in_loop() && bytes.size() <= kLargestFlags)
        possible_poll_ = Poll{&allocation, bytes, core_->id(), order_.now()};
}

void CoreChecker::load_undefined(GlobalShadow& shadow, const Interval& global, uint64_t local) {
    undefined_.clear();
    shadow.find_undefined(global, undefined_);
    const uint64_t shift = local - global.begin;
    for (const auto& [bytes, garbage] : undefined_)
        definedness_.spoil({bytes.begin + shift, bytes.end + shift}, garbage.origin);
}

void CoreChecker::store_run(GlobalShadow& shadow, const Interval& global, uint64_t local, const char* values,
                            const Where& where) {
    shadow.write(global, values, launch_->id(), held_, values == nullptr);  // only an atomic copy has none
    const uint64_t shift = global.begin - local;
    definedness_.for_each_undefined({local, local + global.size()}, [&](const Interval& bytes, const Origin& origin) {
        shadow.spoil({bytes.begin + shift, bytes.end + shift}, {origin, where});
    });
}

[[gnu::flatten]] void CoreChecker::plain_copy(const abi::CopyInstruction& instruction, machine::Allocation& allocation,
                                              uint32_t bytes) {
    const Source source{instruction.name, Where(instruction.site),
                        instruction.dst.is_tensor() && instruction.src.is_tensor()};
    const bool loads = instruction.route == abi::Route::GlobalToLocal;
    const Pipe pipe = loads ? Pipe::MTE2 : Pipe::MTE3;
    const abi::Ref& tensor = loads ? instruction.dst : instruction.src;
    const uint64_t local = core_->offset_of(tensor.data);
    const auto offset = static_cast<uint64_t>((loads ? instruction.src : instruction.dst).data - allocation.data);
    const Interval global{offset, offset + bytes};
    MemoryLog& memory = log_of(allocation);
    check_lease(tensor, instruction.name, instruction.site);
    races_.check(*core_, local_, pipe, loads, tensor.slot(), {local, local + bytes}, source);
    races_.check(*core_, memory, pipe, !loads, abi::kNoSlot, global, source);
    const Tick tick = order_.next_tick();
    local_.add(pipe, loads, {local, local + bytes}, tick, source);
    memory.add(pipe, !loads, global, tick, source);

    GlobalShadow& shadow = GlobalShadow::of(allocation);
    if (loads) {
        definedness_.define({local, local + bytes});
        if (!shadow.is_all_defined()) load_undefined(shadow, global, local);
        if (memory.has(Pipe::S, true)) [[unlikely]]
            check_not_cached(memory, single_access(offset, bytes, tick, source));
        note_possible_poll(allocation, global);
    } else {
        possible_poll_.reset();
        store_run(shadow, global, local, tensor.data, source.where);
    }
}

void CoreChecker::check_not_in_padding(const machine::Allocation& allocation, const Run& store) {
    if (store.end <= allocation.bytes) [[likely]]
        return;
    findings_.add(Kind::OutOfBounds, store.source.where, {}, [&] {
        Finding finding{
            Kind::OutOfBounds, store.source.where.place(),
            fmt::format("{} writes {}; the last {} land in the runtime's padding", store.source.name,
                        machine::describe_global(allocation, allocation.data + store.begin, store.span().size()),
                        store.end - allocation.bytes),
            "this corrupts a neighbour once the buffer is part of a larger one: store the tail with DataCopyPad"};
        machine::note_allocation(finding, allocation);
        return finding;
    });
}

void CoreChecker::store(const CopyStep& step, const Run& global, const Run& local) {
    possible_poll_.reset();
    if (step.allocation == nullptr) return;
    GlobalShadow& shadow = GlobalShadow::of(*step.allocation);
    const Where& where = global.source.where;
    check_not_in_padding(*step.allocation, global);
    // What an atomic store combines with stays undefined.
    undefined_.clear();
    for (uint32_t burst = 0; burst < step.bursts && global.source.is_atomic; ++burst)
        shadow.find_undefined(global.piece(burst), undefined_);
    for (uint32_t burst = 0; burst < step.bursts; ++burst) {
        store_run(shadow, global.piece(burst), local.piece(burst).begin,
                  global.source.is_atomic ? nullptr : step.src.burst(burst), where);
    }
    for (const auto& [bytes, garbage] : undefined_) shadow.spoil(bytes, {garbage.origin, where});
}

void CoreChecker::stored() {
    core_->publish_stores();
    GlobalShadow::unlock(held_);
}

}  // namespace toprope::check
