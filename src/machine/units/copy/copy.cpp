// Copies between global memory and UB, and the scalar unit's loads and stores.
#include "machine/units/copy/copy.h"

#include <fmt/format.h>

#include <cstring>
#include <mutex>

#include "machine/grid/fiber.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/flags.h"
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

[[gnu::cold]] void warn_of_rounding(Core& core, const CopyInstruction& copy) {
    if (!machine::should_warn(core, copy.site)) return;
    machine::warn(core, Kind::Misaligned, copy.site,
                  fmt::format("{} is asked for {} bytes and copies only {}: it moves whole 32-byte blocks", copy.name,
                              copy.length, copy.length / kBlockBytes * kBlockBytes),
                  "copy a ragged tail with DataCopyPad");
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
    // Assumed from a sample: a chip with registers gives the value to the rest of a block even with no padding asked
    // for.
    step.pads_with_value =
        (pad_bytes != 0 || core.architecture->has_registers) && (copy.has_pad_value || core.registers.has_pad_value);
}

void plan(Core& core, CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    if (copy.bursts > kMostBursts) fail_range(core, copy, "a blockCount of", copy.bursts, kMostBursts);
    if (copy.form >= Form::Padded) {
        plan_padded(core, step);
        return;
    }
    if (copy.form == Form::Count && copy.length % kBlockBytes != 0) [[unlikely]]
        warn_of_rounding(core, copy);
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

// Documented: without padding, the rest of the last block repeats the burst's first element. Padding without a value
// is arbitrary, so it is left as it was.
void load_padded(Core& core, const CopyStep& step) {
    const CopyInstruction& copy = step.instruction;
    const bool repeats_first = copy.left_pad == 0 && copy.right_pad == 0 && !step.pads_with_value;
    const uint64_t value = copy.has_pad_value ? copy.pad_value : core.registers[Register::PadValue];
    for (uint32_t burst = 0; burst < step.bursts; ++burst) {
        char* const row = step.dst.burst(burst);
        std::memcpy(row + step.left_pad_bytes, step.src.burst(burst), step.src.bytes);
        if (!repeats_first && !step.pads_with_value) continue;
        const void* const filler = repeats_first ? static_cast<const void*>(row) : &value;
        const auto fill = [&](uint64_t begin, uint64_t end) {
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
    machine::Region rest{{copy.dst.data + loaded, copy.dst.owner},
                         Space::UB,
                         "its padding",
                         machine::round_up(loaded, kBlockBytes) - loaded};
    if (rest.bytes == 0 || !(copy.has_pad_value || core.registers.has_pad_value)) return;
    rest.alignment = 1;
    const machine::Announced announced(core, {copy.name, copy.site, step.pipe, {}, {&rest, 1}});
    const uint64_t value = copy.has_pad_value ? copy.pad_value : core.registers[Register::PadValue];
    for (uint64_t at = 0; at < rest.bytes; at += copy.element_bytes)
        std::memcpy(rest.ref.data + at, &value, copy.element_bytes);
}

void store_atomically(Core& core, const machine::Region& region, const char* values, uint64_t values_pitch) {
    const auto mode = static_cast<Combine>(core.registers[Register::AtomicCombine]);
    const auto type = static_cast<Type>(core.registers[Register::AtomicType]);
    const machine::simd::Kernel combine = machine::simd::atomic_kernel(mode, type);
    const machine::simd::Arguments arguments{.saturate = core.registers[Register::SaturateFloats] != 0};
    static std::array<std::mutex, 16> locks;
    const std::scoped_lock lock(locks[(region.allocation != nullptr ? region.allocation->serial : 0) % locks.size()]);
    for (uint32_t index = 0; index < region.count; ++index) {
        char* const target = region.piece(index);
        combine(target, target, values + index * values_pitch, nullptr, region.bytes * 8 / bits_of(type), arguments);
    }
}

bool is_streamed(const machine::Allocation* allocation, size_t burst_bytes) {
    return burst_bytes >= kStreamedBurstBytes && allocation != nullptr && allocation->bytes >= kStreamedBufferBytes;
}

[[gnu::always_inline]] inline void move_bytes(Core& core, Pipe pipe, const machine::Allocation* allocation, char* dst,
                                              const char* src, size_t bytes) {
    if (pipe == Pipe::MTE3 && is_streamed(allocation, bytes)) {
        machine::simd::store_streaming(dst, src, bytes);
        core.has_streamed = true;
        return;
    }
    if (pipe == Pipe::MTE3) core.publish_stores();  // this may be a flag that announces earlier data
    if (pipe == Pipe::MTE2 && is_streamed(allocation, bytes))
        machine::simd::load_streaming(dst, src, bytes);
    else
        std::memmove(dst, src, bytes);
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
    if (core.observer != nullptr) core.observer->copy(step);
    if (pipe == Pipe::MTE2 && is_streamed(step.allocation, step.src.bytes))
        core.lookahead.note(step.allocation, instruction.src.data, step.bursts, step.src.bytes, step.src.pitch);
    if (step.atomic != Combine::None) {
        machine::Region region{instruction.dst, Space::Global, "", step.dst.bytes, step.bursts, step.dst.pitch};
        region.allocation = step.allocation;
        store_atomically(core, region, instruction.src.data, step.src.pitch);
    } else if (step.dst.bytes != step.src.bytes) {
        load_padded(core, step);
    } else {
        for (uint32_t burst = 0; burst < step.bursts; ++burst) {
            move_bytes(core, pipe, step.allocation, step.dst.burst(burst), step.src.burst(burst), step.src.bytes);
        }
    }
    if (core.observer != nullptr && pipe == Pipe::MTE3) core.observer->stored();
    if (instruction.form == Form::Compact && pipe == Pipe::MTE2) pad_compact_load(core, step);
}

// Most copies are one run of whole blocks to or from global memory, and on small tiles their cost is all in the
// planning. Returns false, having done nothing, unless the copy is that simple and legal.
[[gnu::always_inline]] inline bool run_if_plain(Core& core, const CopyInstruction& copy, Pipe pipe) {
    const uint64_t bytes = copy.form == Form::Blocks ? copy.length * kBlockBytes : copy.length;
    if (copy.bursts != 1 || pipe == Pipe::V || bytes == 0 || bytes % kBlockBytes != 0 || copy.left_pad != 0 ||
        copy.right_pad != 0)
        return false;
    const bool loads = pipe == Pipe::MTE2;
    if (!loads && core.registers[Register::AtomicCombine] != 0) return false;
    machine::Allocation* const allocation = machine::fits_global(core, loads ? copy.src : copy.dst, bytes, 0);
    if (allocation == nullptr || !machine::fits_local(core, loads ? copy.dst : copy.src, bytes, kBlockBytes))
        return false;

    if (core.observer != nullptr) [[unlikely]]
        core.observer->plain_copy(copy, *allocation, static_cast<uint32_t>(bytes));
    if (loads && is_streamed(allocation, bytes)) core.lookahead.note(allocation, copy.src.data, 1, bytes, 0);
    move_bytes(core, pipe, allocation, copy.dst.data, copy.src.data, bytes);
    if (core.observer != nullptr && !loads) [[unlikely]]
        core.observer->stored();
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

// False for the other kind of core's memory in a mixed kernel, where code that both run may name it. A read gives zero.
[[gnu::noinline]] bool reaches_unusual_memory(Core& core, const ScalarAccess& access, const machine::Accessor& who) {
    const Space space = machine::likely_space(core, access.ref);
    machine::check_on_chip(core, space, access.ref, access.bytes, 1, who);
    if (machine::has_space(core, space)) return true;
    if (!core.is_mixed) machine::fail_on_other_core(core, access.name, access.site);
    if (access.kind == ScalarAccess::Kind::Read) std::memset(access.value, 0, access.bytes);
    return false;
}

}  // namespace

void execute(TOPROPE_BORROWED const CopyInstruction& instruction) {
    const Pipe pipe = pipe_of(instruction.route);
    Core& issuer = machine::core_at(instruction.site);
    const Ref& on_chip = pipe == Pipe::MTE3 ? instruction.src : instruction.dst;
    if (!issuer.is_in_ub(on_chip.data) && machine::likely_space(issuer, on_chip) != Space::UB) [[unlikely]]
        return machine::run_cube_copy(
            issuer, issuer.composite != nullptr ? machine::as_users_call(issuer, instruction) : instruction);
    Core* const core = machine::issue_on(CoreKind::Vector, pipe, instruction.name, instruction.site);
    if (core == nullptr) return;
    if (machine::needs_users_name(*core, instruction)) [[unlikely]]
        return execute(machine::as_users_call(*core, instruction));
    if (core->registers.has_copy_loops) [[unlikely]]
        return run_in_loops(*core, instruction, pipe);
    if (!run_if_plain(*core, instruction, pipe)) run_any_form(*core, instruction, pipe, Space::UB);
}

void set_copy_loops(Route route, const CopyLoops& loops, Site site) {
    machine::Registers& registers = machine::core_at(site).registers;
    registers.copy_loops.at(static_cast<size_t>(route)) = loops;
    registers.has_copy_loops = std::ranges::any_of(
        registers.copy_loops, [](const CopyLoops& set) { return set.inner != 1 || set.outer != 1; });
}

CopyLoops copy_loops(Route route, Site site) {
    return machine::core_at(site).registers.copy_loops.at(static_cast<size_t>(route));
}

void execute(TOPROPE_BORROWED const ScalarAccess& access) {
    Core& core = machine::core_at(access.site);
    if (machine::needs_users_name(core, access)) [[unlikely]]
        return execute(machine::as_users_call(core, access));
    const bool writes = access.kind == ScalarAccess::Kind::Write;
    // A loop that waits for another core has to read a scalar, so this is where it lets the others run.
    if (!writes && --core.polls_until_yield < 0) [[unlikely]]
        core.fiber->yield(access.site);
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
    } else if (!reaches_unusual_memory(core, access, who)) {
        return;
    }
    if (core.observer != nullptr) [[unlikely]]
        core.observer->scalar(access, allocation);
    core.publish_stores();
    if (access.value == nullptr) return;
    void* const to = writes ? access.ref.data : access.value;
    const void* const from = writes ? access.value : access.ref.data;
    switch (access.bytes) {  // a constant size needs no call
        case 2: std::memcpy(to, from, 2); break;
        case 4: std::memcpy(to, from, 4); break;
        default: std::memcpy(to, from, access.bytes);
    }
    if (core.observer != nullptr && writes) [[unlikely]]
        core.observer->stored();
}

}  // namespace toprope::abi

namespace toprope::machine {

void plan_copy(Core& core, CopyStep& step) { abi::plan(core, step); }

void run_copy(Core& core, const abi::CopyInstruction& instruction, abi::Pipe pipe, abi::Space space) {
    abi::run_any_form(core, instruction, pipe, space);
}

void store_region(Core& core, const Region& region, const char* values, uint64_t values_pitch) {
    if (stores_atomically(core)) return abi::store_atomically(core, region, values, values_pitch);
    for (uint32_t index = 0; index < region.count; ++index)
        std::memcpy(region.piece(index), values + index * values_pitch, region.bytes);
}

}  // namespace toprope::machine
