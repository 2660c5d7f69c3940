// Copies between global memory and UB.
#include "machine/units/copy/copy.h"

#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "machine/gate/gate.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/report.h"
#include "machine/simd/kernels.h"

namespace toprope::abi {
namespace {

using machine::CopyStep;
using machine::Core;
using machine::fault;
using Form = CopyInstruction::Form;

constexpr uint32_t kMostBursts = 4095;
constexpr uint64_t kMostPaddedBytes = (uint64_t{1} << 21U) - 1;
// A buffer this large will have left the host's caches before anything reads it.
constexpr size_t kStreamedBufferBytes = size_t{16} << 20U;
constexpr size_t kStreamedBurstBytes = 1024;

Pipe pipe_of(Route route) {
    return route == Route::GlobalToLocal ? Pipe::MTE2 : route == Route::LocalToGlobal ? Pipe::MTE3 : Pipe::V;
}

[[noreturn, gnu::cold]] void fail_range(Core& core, const CopyInstruction& copy, const char* field, uint64_t value,
                                        uint64_t most) {
    fault(core, Kind::BadParameter, copy.site,
          fmt::format("{} is given {} {}, and the most it takes is {}", copy.name, field, value, most));
}

[[gnu::cold]] void report_rounding(Core& core, const CopyInstruction& copy) {
    machine::carry_on(core, copy.site, [&] {
        return Finding{Kind::Misaligned, machine::place_of(copy.site),
                       fmt::format("{} is asked for {} bytes and copies only {}: it moves whole 32-byte blocks",
                                   copy.name, copy.length, copy.length / kBlockBytes * kBlockBytes),
                       "copy a ragged tail with DataCopyPad, or round the count up to whole blocks"};
    });
}

void plan_padded(Core& core, CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    if (copy.length > kMostPaddedBytes) fail_range(core, copy, "a blockLen of", copy.length, kMostPaddedBytes);
    if (copy.length % copy.element_bytes != 0) {
        fault(core, Kind::BadParameter, copy.site,
              fmt::format("{} is given a blockLen of {} bytes, which is not a whole number of {}-byte elements",
                          copy.name, copy.length, copy.element_bytes),
              "blockLen counts bytes: multiply the element count by sizeof(T)");
    }
    if (copy.form == Form::Compact) {
        const bool loads = copy.route == Route::GlobalToLocal;
        step.src = {&copy.src, copy.length, copy.length + (loads ? copy.src_gap : 0)};
        step.dst = {&copy.dst, copy.length, copy.length + (loads ? 0 : copy.dst_gap)};
        return;
    }
    if (copy.route == Route::LocalToGlobal) {
        step.src = {&copy.src, copy.length,
                    machine::round_up(copy.length, kBlockBytes) + static_cast<uint64_t>(copy.src_gap) * kBlockBytes};
        step.dst = {&copy.dst, copy.length, copy.length + copy.dst_gap};
        return;
    }
    const uint32_t most_pad = kBlockBytes / copy.element_bytes;
    if (copy.left_pad > most_pad) fail_range(core, copy, "a leftPadding of", copy.left_pad, most_pad);
    if (copy.right_pad > most_pad) fail_range(core, copy, "a rightPadding of", copy.right_pad, most_pad);
    const uint64_t pad_bytes = uint64_t{copy.element_bytes} * (copy.left_pad + copy.right_pad);
    const uint64_t row = machine::round_up(copy.length + pad_bytes, kBlockBytes);
    step.src = {&copy.src, copy.length, copy.length + copy.src_gap};
    step.dst = {&copy.dst, row, row + static_cast<uint64_t>(copy.dst_gap) * kBlockBytes};
    step.left_pad_bytes = uint32_t{copy.left_pad} * copy.element_bytes;
    // Assumed from a sample of the 950.
    step.pads_with_value = (pad_bytes != 0 || core.architecture->pads_whole_blocks) &&
                           (copy.has_pad_value || core.registers.has_pad_value);
}

void plan(Core& core, CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    if (copy.bursts > kMostBursts) fail_range(core, copy, "a blockCount of", copy.bursts, kMostBursts);
    if (copy.form >= Form::Padded) {
        plan_padded(core, step);
        return;
    }
    if (copy.form == Form::Count && copy.length % kBlockBytes != 0) [[unlikely]]
        report_rounding(core, copy);
    const uint64_t bytes = (copy.form == Form::Count ? copy.length / kBlockBytes : copy.length) * kBlockBytes;
    step.src = {&copy.src, bytes, bytes + static_cast<uint64_t>(copy.src_gap) * kBlockBytes};
    step.dst = {&copy.dst, bytes, bytes + static_cast<uint64_t>(copy.dst_gap) * kBlockBytes};
}

void check(Core& core, CopyStep& step, Space space) {
    const CopyInstruction& copy = step.instruction;
    const machine::Accessor reader{copy.name, copy.site, "reads", "its source"};
    const machine::Accessor writer{copy.name, copy.site, "writes", "its destination"};
    const auto check_on_chip = [&](const Ref& ref, const machine::CopySide& side, const machine::Accessor& who) {
        if (space == Space::UB)
            machine::check_local(core, ref, side.span_bytes(step.bursts), kBlockBytes, who);
        else
            machine::check_on_chip(core, space, ref, side.span_bytes(step.bursts), kBlockBytes, who);
    };
    // A copy in whole blocks may run into the padding that the runtime adds to every allocation.
    const uint32_t slack = copy.form >= Form::Padded ? 0 : kBlockBytes - 1;
    if (copy.route == Route::GlobalToLocal) {
        step.allocation = machine::check_global(core, copy.src, step.src.span_bytes(step.bursts), slack, reader);
    } else {
        check_on_chip(copy.src, step.src, reader);
    }
    if (copy.route == Route::LocalToGlobal) {
        step.allocation = machine::check_global(core, copy.dst, step.dst.span_bytes(step.bursts), slack, writer);
    } else {
        check_on_chip(copy.dst, step.dst, writer);
    }
}

// Documented: without padding, the rest of the last block repeats the burst's first element.
bool repeats_first(const CopyStep& step) {
    return step.instruction.left_pad == 0 && step.instruction.right_pad == 0 && !step.pads_with_value;
}

// Padding without a value is arbitrary, so it is left as it was.
void load_padded(Core& core, const CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    const bool repeats = repeats_first(step);
    const uint64_t value = copy.has_pad_value ? copy.pad_value : core.registers[Register::PadValue];
    for (uint32_t burst = 0; burst < step.bursts; ++burst) {
        char* const row = step.dst.burst(burst);
        std::memcpy(row + step.left_pad_bytes, step.src.burst(burst), step.src.bytes);
        if (!repeats && !step.pads_with_value) continue;
        const void* const filler = repeats ? static_cast<const void*>(row) : &value;
        const auto fill = [&](uint64_t begin, uint64_t end) {
            if (copy.element_bytes == 1)
                return std::fill(row + begin, row + end, char{*static_cast<const char*>(filler)});
            for (uint64_t at = begin; at < end; at += copy.element_bytes)
                std::memcpy(row + at, filler, copy.element_bytes);
        };
        fill(0, step.left_pad_bytes);
        fill(step.left_pad_bytes + step.src.bytes, step.dst.bytes);
    }
}

// Assumed: with isPad, or after SetPadValue, the rest of the last block gets the padding value.
void pad_compact_load(Core& core, const CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    const uint64_t loaded = step.dst.span_bytes(step.bursts);
    machine::TouchedBytes rest{{copy.dst.data + loaded, copy.dst.owner},
                               Space::UB,
                               "its padding",
                               machine::round_up(loaded, kBlockBytes) - loaded};
    if (rest.bytes == 0 || !(copy.has_pad_value || core.registers.has_pad_value)) return;
    rest.alignment = 1;

    const uint64_t value = copy.has_pad_value ? copy.pad_value : core.registers[Register::PadValue];
    machine::perform(core, {copy.name, copy.site, step.pipe, {}, {&rest, 1}}, [&] {
        for (uint64_t at = 0; at < rest.bytes; at += copy.element_bytes)
            std::memcpy(rest.ref.data + at, &value, copy.element_bytes);
    });
}

void store_atomically(Core& core, const machine::TouchedBytes& region) {
    const auto mode = static_cast<Combine>(core.registers[Register::AtomicCombine]);
    const auto type = static_cast<Type>(core.registers[Register::AtomicType]);
    const machine::simd::Kernel combine = machine::simd::atomic_kernel(mode, type);
    const machine::simd::Arguments arguments{.saturate = core.registers[Register::SaturateFloats] != 0};
    static std::array<std::mutex, 16> locks;
    const std::scoped_lock lock(locks[(region.allocation != nullptr ? region.allocation->serial : 0) % locks.size()]);
    for (uint32_t index = 0; index < region.count; ++index) {
        char* const target = region.piece(index);
        combine(target, target, region.values + index * region.values_pitch, nullptr, region.bytes * 8 / bits_of(type),
                arguments);
    }
}

bool is_streamed(const machine::Allocation* allocation, size_t burst_bytes) {
    return burst_bytes >= kStreamedBurstBytes && allocation != nullptr && allocation->bytes >= kStreamedBufferBytes;
}

// Small tiles of a large buffer mostly follow one another, and too slowly for the host to see the pattern.
void prefetch_later_tile(const machine::Allocation* allocation, const char* tile, size_t bytes) {
    constexpr size_t kLineBytes = 64;
    if (allocation->bytes < kStreamedBufferBytes) return;
    for (size_t at = 0; at < bytes; at += kLineBytes) __builtin_prefetch(tile + 2 * bytes + at);
}

[[gnu::always_inline]] inline void move_bytes(Core& core, Pipe pipe, const machine::Allocation* allocation, char* dst,
                                              const char* src, size_t bytes) {
    if (pipe == Pipe::MTE3 && is_streamed(allocation, bytes)) {
        machine::simd::store_streaming(dst, src, bytes);
        core.has_streamed = true;
        return;
    }
    if (pipe == Pipe::MTE3) core.publish_stores();  // this may be a flag that announces earlier data
    if (pipe == Pipe::MTE2 && is_streamed(allocation, bytes)) return machine::simd::load_streaming(dst, src, bytes);
    std::memmove(dst, src, bytes);
}

[[gnu::always_inline]] inline machine::TouchedBytes side_of(const CopyStep& step, const machine::CopySide& side,
                                                            bool is_global, Space space) {
    return {.ref = *side.ref,
            .space = is_global ? Space::Global : space,
            .role = "",
            .bytes = side.bytes,
            .count = step.bursts,
            .pitch = side.pitch,
            .allocation = is_global ? step.allocation : nullptr};
}

class DescribedCopy {
public:
    [[gnu::always_inline]] DescribedCopy(const CopyStep& step, Space space, bool is_plain)
        : read_(side_of(step, step.src, step.pipe == Pipe::MTE2, space)),
          written_(side_of(step, step.dst, step.pipe == Pipe::MTE3, space)),
          left_pad_bytes_(step.left_pad_bytes),
          instruction_{.name = step.instruction.name,
                       .site = step.instruction.site,
                       .pipe = step.pipe,
                       .reads = {&read_, 1},
                       .writes = {&written_, 1},
                       .trace = *this,
                       .is_atomic = step.atomic != Combine::None,
                       .is_plain = is_plain} {
        written_.values = step.src.ref->data;
        written_.values_pitch = step.src.pitch;
        if (step.pipe == Pipe::V) instruction_.work = machine::work::LocalCopy{};
        // Without a value, the rest of the block repeats the first element. That is as good as garbage in a sum.
        // But published kernels copy a single element for the sake of that.
        if (step.dst.bytes == step.src.bytes || step.pads_with_value) return;
        if (repeats_first(step) && step.src.bytes == step.instruction.element_bytes)
            repeats_ = step.dst.bytes / step.src.bytes;
        else
            describe_padding();
    }
    DescribedCopy(const DescribedCopy&) = delete;
    DescribedCopy& operator=(const DescribedCopy&) = delete;

    operator const machine::Instruction&() const { return instruction_; }

    void operator()(machine::Flow& flow) const {
        for (uint32_t burst = 0; burst < read_.count; ++burst) {
            for (uint64_t repeat = 0; repeat < repeats_; ++repeat)
                flow.moved(written_.piece(burst) + left_pad_bytes_ + repeat * read_.bytes, read_.piece(burst),
                           read_.bytes);
        }
    }

private:
    void describe_padding() {
        thread_local std::array<machine::TouchedBytes, 2> rows_and_data;
        rows_and_data = {written_, written_};
        rows_and_data[0].use = machine::TouchedBytes::Use::Padding;
        rows_and_data[1].ref.data += left_pad_bytes_;
        rows_and_data[1].bytes = read_.bytes;
        instruction_.writes = rows_and_data;
    }

    machine::TouchedBytes read_;
    machine::TouchedBytes written_;
    uint32_t left_pad_bytes_;
    uint64_t repeats_ = 1;
    machine::Instruction instruction_;
};

// For a copy that has been planned and checked.
[[gnu::always_inline]] inline void pass_copy(Core& core, const CopyStep& step, Space space, bool is_plain = false) {
    const auto effect = [&]() __attribute__((always_inline)) {
        if (step.pipe == Pipe::MTE2 && is_streamed(step.allocation, step.src.bytes))
            core.lookahead.note(step.allocation, step.src.ref->data, step.bursts, step.src.bytes, step.src.pitch);
        if (step.atomic != Combine::None) {
            machine::TouchedBytes stored = side_of(step, step.dst, true, space);
            stored.values = step.src.ref->data;
            stored.values_pitch = step.src.pitch;
            return store_atomically(core, stored);
        }
        if (step.dst.bytes != step.src.bytes) return load_padded(core, step);
        for (uint32_t burst = 0; burst < step.bursts; ++burst)
            move_bytes(core, step.pipe, step.allocation, step.dst.burst(burst), step.src.burst(burst), step.src.bytes);
    };
    machine::pass_gate(
        core, [&]() __attribute__((always_inline)) { return DescribedCopy(step, space, is_plain); }, effect);
}

void run_any_form(Core& core, const CopyInstruction& instruction, Pipe pipe, Space space);

// Documented: bursts may overlap, down to being the same one. Observers take only bursts that lie apart.
[[gnu::cold]] void run_overlapping(Core& core, const CopyStep& step, Space space) {
    CopyInstruction burst = step.instruction;
    if (static_cast<int64_t>(step.src.pitch) < 0 || static_cast<int64_t>(step.dst.pitch) < 0) {
        fault(core, Kind::BadParameter, burst.site,
              fmt::format("{} is given a srcStride of {} and a dstStride of {}; each may go back by one burst at most",
                          burst.name, burst.src_gap, burst.dst_gap));
    }
    if (burst.form == Form::Compact) unimplemented("a negative srcStride with PaddingMode::Compact", burst.site);
    burst.bursts = 1;
    for (uint32_t index = 0; index < step.bursts; ++index) {
        burst.src.data = step.src.burst(index);
        burst.dst.data = step.dst.burst(index);
        run_any_form(core, burst, step.pipe, space);
    }
}

[[gnu::noinline]] void run_any_form(Core& core, const CopyInstruction& instruction, Pipe pipe, Space space) {
    CopyStep step{instruction, pipe, instruction.bursts, {}, {}};
    plan(core, step);
    if (step.bursts == 0 || step.src.bytes == 0) return;
    if (step.bursts > 1 && (instruction.src_gap < 0 || instruction.dst_gap < 0)) [[unlikely]]
        return run_overlapping(core, step, space);
    check(core, step, space);
    if (pipe == Pipe::MTE3) step.atomic = static_cast<Combine>(core.registers[Register::AtomicCombine]);
    pass_copy(core, step, space);
    if (instruction.form == Form::Compact && pipe == Pipe::MTE2) pad_compact_load(core, step);
}

// Most copies are one run of whole blocks to or from global memory, and on small tiles their cost is all in the
// planning. Returns false, having done nothing, unless the copy is that simple and legal.
[[gnu::always_inline]] inline bool run_if_plain(Core& core, const CopyInstruction& copy, Pipe pipe) {
    const uint64_t bytes = copy.form == Form::Blocks ? copy.length * kBlockBytes : copy.length;
    if (copy.bursts != 1 || pipe == Pipe::V || bytes == 0 || bytes % kBlockBytes != 0 ||
        (copy.form >= Form::Padded && copy.left_pad + copy.right_pad != 0))
        return false;
    const bool loads = pipe == Pipe::MTE2;
    if (!loads && core.registers[Register::AtomicCombine] != 0) return false;
    machine::Allocation* const allocation = machine::fits_global(core, loads ? copy.src : copy.dst, bytes, 0);
    if (allocation == nullptr || !machine::fits_local(core, loads ? copy.dst : copy.src, bytes, kBlockBytes))
        return false;

    pass_copy(core,
              {.instruction = copy,
               .pipe = pipe,
               .bursts = 1,
               .src = {&copy.src, bytes, bytes},
               .dst = {&copy.dst, bytes, bytes},
               .allocation = allocation},
              Space::UB, true);
    if (bytes < kStreamedBurstBytes) prefetch_later_tile(allocation, (loads ? copy.src : copy.dst).data, bytes);
    return true;
}

[[gnu::noinline]] void run_in_loops(Core& core, const CopyInstruction& copy, Pipe pipe) {
    const CopyLoops loops =
        copy.route == Route::LocalToLocal ? CopyLoops{} : core.registers.copy_loops[static_cast<size_t>(copy.route)];
    for (uint64_t outer = 0; outer < loops.outer; ++outer) {
        for (uint64_t inner = 0; inner < loops.inner; ++inner) {
            CopyInstruction round = copy;
            round.src.data += outer * loops.outer_src_stride + inner * loops.inner_src_stride;
            round.dst.data += outer * loops.outer_dst_stride + inner * loops.inner_dst_stride;
            run_any_form(core, round, pipe, Space::UB);
        }
    }
}

[[gnu::noinline]] void issue_any_form(const CopyInstruction& instruction) {
    const Pipe pipe = pipe_of(instruction.route);
    Core& issuer = machine::core_at(instruction.site);
    const Ref& on_chip = pipe == Pipe::MTE3 ? instruction.src : instruction.dst;
    if (!issuer.is_in_ub(on_chip.data) && machine::likely_space(issuer, on_chip) != Space::UB) [[unlikely]]
        return machine::run_cube_copy(
            issuer, issuer.enclosing_call != nullptr ? machine::as_users_call(issuer, instruction) : instruction);
    Core* const core = machine::issue_on(CoreKind::Vector, pipe, instruction.name, instruction.site, instruction);
    if (core == nullptr) return;
    if (machine::needs_users_name(*core, instruction)) [[unlikely]]
        return execute(machine::as_users_call(*core, instruction));
    if (core->registers.has_copy_loops) [[unlikely]]
        return run_in_loops(*core, instruction, pipe);
    if (!run_if_plain(*core, instruction, pipe)) run_any_form(*core, instruction, pipe, Space::UB);
}

}  // namespace

void execute(TOPROPE_BORROWED const CopyInstruction& instruction) {
    Core& core = machine::core_at(instruction.site);
    if (!machine::issues_at_once(core, CoreKind::Vector) || core.registers.has_copy_loops ||
        !run_if_plain(core, instruction, pipe_of(instruction.route)))
        issue_any_form(instruction);
}

void set_copy_loops(Route route, const CopyLoops& loops, Site site) {
    machine::Registers& registers = machine::core_at(site).registers;
    registers.copy_loops.at(static_cast<size_t>(route)) = loops;
    registers.has_copy_loops = std::ranges::any_of(
        registers.copy_loops, [](const CopyLoops& set) { return set.inner != 1 || set.outer != 1; });
    machine::core_at(site).observers.tell(machine::ModeSet{machine::Mode::CopyLoops, site});
}

CopyLoops copy_loops(Route route, Site site) {
    return machine::core_at(site).registers.copy_loops.at(static_cast<size_t>(route));
}

}  // namespace toprope::abi

namespace toprope::machine {

void plan_copy(Core& core, CopyStep& step) { abi::plan(core, step); }

void run_copy(Core& core, const abi::CopyInstruction& instruction, abi::Pipe pipe, abi::Space space) {
    abi::run_any_form(core, instruction, pipe, space);
}

void store_values(Core& core, const TouchedBytes& stored) {
    if (stores_atomically(core)) return abi::store_atomically(core, stored);
    for (uint32_t index = 0; index < stored.count; ++index)
        std::memcpy(stored.piece(index), stored.values + index * stored.values_pitch, stored.bytes);
}

}  // namespace toprope::machine
