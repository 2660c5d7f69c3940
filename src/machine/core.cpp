#include "machine/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "base/symbolize.h"
#include "machine/call_paths.h"
#include "machine/grid/fiber.h"
#include "machine/grid/launch.h"
#include "machine/pipes/automatic_sync.h"
#include "machine/pipes/order.h"
#include "machine/report.h"
#include "toprope/abi/utilities.h"

__thread int64_t block_idx __attribute__((tls_model("initial-exec"))) = 0;
__thread int64_t block_num __attribute__((tls_model("initial-exec"))) = 0;

namespace toprope::machine {

__thread Core* running_core __attribute__((tls_model("initial-exec"))) = nullptr;

void Core::reset_registers() {
    constexpr uint64_t kHalfOne = 0x3C00;
    const uint64_t saturates = registers[abi::Register::SaturateFloats];  // documented to survive
    registers = {};
    registers[abi::Register::SaturateFloats] = saturates;
    registers[abi::Register::SaturateCasts] = 1;
    registers[abi::Register::DequantScale] = kHalfOne;
    // Assumed: a kernel starts with one repeat and one matrix.
    registers[abi::CubeRegister::LoadRepeat] = abi::load_repeat(0, 1, 0);
    registers[abi::CubeRegister::Matrices] = 1;
    registers[abi::CubeRegister::ColumnStep] = 1;
    cube.reset();
}

// Without a seed, one fixed pattern keeps runs repeatable, and is finite in every type.
void Core::leave_garbage(char* begin, size_t bytes) const {
    constexpr int kPattern = 0x4B;
    if (Chance* const chance = schedule.chance()) return fill_with_garbage(begin, bytes, *chance);
    std::memset(begin, kPattern, bytes);
}

void Core::reset() {
    for (OnChipMemory& memory : local.memories)
        memory.filled_end = memory.variables_end = memory.claimed_end = memory.begin;
    local.pipe = nullptr;
    local.idle_pipes.clear();
    local.buffers.clear();
    local.variable_slots.clear();
    local.reuse_cursor = 0;
    registers[abi::Register::SaturateFloats] = launch->spec().saturates ? 1 : 0;
    reset_registers();
    flags.raised.clear();
    flags.doubled.reset();
    flags.unlockers = {};
    flags.reserved_ids = {};
    flags.lendable_ids = 0;
    flags.borrowed.clear();
    flags.locked.clear();
    flags.reserved_mutexes = 0;
    build = {};
    is_mixed = has_shape = false;
    signals_sent = 0;
    block_locals.clear();
    references.clear();
    schedule.start_block(launch->spec().seed);
    system_workspace = launch->spec().system_workspace;
    kernel_site = Site();
    at_line_start = true;
    warned.clear();
}

void fail_outside_kernel(Site site) {
    stop({Kind::HostMisuse, site.file() != nullptr ? place_of(site) : calling_place(),
          "device code is running on the host, outside any kernel launch",
          "start a kernel with kernel<<<blocks, nullptr, stream>>>(...), ACLRT_LAUNCH_KERNEL or ICPU_RUN_KF"});
}

std::string describe(const Core& core) {
    return fmt::format("{} core {} of {}", core.kind == abi::CoreKind::Cube ? "cube" : "vector",
                       core.id().number(core.launch->shape()), core.launch->spec().name);
}

void fault(Core& core, Finding finding) {
    if (finding.place.file.empty()) finding.place = calling_place();
    finding.stack = callers_of(finding.place, core);
    core.fiber->abandon(std::move(finding));
}

void fault(Core& core, Kind kind, Site site, std::string message, std::string remedy) {
    fault(core, Finding{kind, place_of(site), std::move(message), std::move(remedy)});
}

bool should_warn(Core& core, Site site) {
    const auto same = [&](Site other) { return other.file() == site.file() && other.line() == site.line(); };
    if (std::ranges::any_of(core.warned, same)) return false;
    core.warned.push_back(site);
    return true;
}

void warn(Core& core, Kind kind, Site site, std::string message, std::string remedy) {
    Finding finding{kind, place_of(site), std::move(message), std::move(remedy)};
    finding.severity = Severity::Warning;
    finding.stack = callers_of(finding.place, core);
    finding.context = "on " + describe(core);
    core.launch->add_warning(core.id(), std::move(finding));
}

}  // namespace toprope::machine

namespace toprope::abi {

using machine::core_at;

__thread int32_t sub_block __attribute__((tls_model("initial-exec"))) = 0;
__thread int32_t sub_blocks __attribute__((tls_model("initial-exec"))) = 1;

bool on_core() { return machine::running_core != nullptr; }

CoreKind core_kind(Site site) { return core_at(site).kind; }

// Host time at the chip's rate. It says nothing of the time on a chip.
int64_t system_cycle(Site site) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    machine::Core& core = core_at(site);
    core.fiber->has_read_clock = true;
    const int64_t nanoseconds_per_tick = 1000 / core.architecture->system_clock_mhz;
    return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count() / nanoseconds_per_tick;
}

void reset_registers(Site site) {
    machine::Core& core = core_at(site);
    core.reset_registers();
    core.observers.tell(machine::ModeSet{machine::Mode::All, site});
}

void write_register(Register which, uint64_t value, Site site) {
    using machine::Mode;
    machine::Core& core = core_at(site);
    core.registers[which] = value;
    switch (which) {
        case Register::PadValue: core.registers.has_pad_value = true; return;
        case Register::AtomicCombine: return core.observers.tell(machine::ModeSet{Mode::Atomic, site});
        case Register::CounterMode: return core.observers.tell(machine::ModeSet{Mode::Counting, site});
        case Register::DequantScale: return core.observers.tell(machine::ModeSet{Mode::DequantScale, site});
        case Register::SaturateCasts: return core.observers.tell(machine::ModeSet{Mode::Saturation, site});
        default: return;
    }
}

uint64_t read_register(Register which, Site site) {
    machine::Core& core = core_at(site);
    const bool is_result =
        which == Register::ReducedValue || which == Register::GatheredCount || which == Register::MergedCounts;
    // Documented: the compiler makes the scalar unit wait for a reduction's result.
    if (is_result && machine::compiler_orders(core, Pipe::V, Pipe::S))
        machine::order(core, Pipe::V, Pipe::S, machine::Handover::Cause::Compiler, site);
    return core.registers[which];
}

void reset_control(uint64_t bits, Site site) {
    machine::Core& core = core_at(site);
    const uint64_t current = read_control(site);
    const machine::Registers kept = core.registers;
    std::shared_ptr<machine::CubeUnit> cube = core.cube;
    core.reset_registers();
    core.registers[Register::SaturateFloats] = 1;  // the register's own default, whichever mode kernels start in
    const uint64_t initial = read_control(site);
    core.registers = kept;
    core.cube = std::move(cube);
    write_control((current & ~bits) | (initial & bits), site);
}

void trap(Site site) { machine::fault(core_at(site), Kind::Assertion, site, "the kernel called Trap"); }

void refuse(const char* problem, Site site) { machine::fault(core_at(site), Kind::BadParameter, site, problem); }

void unimplemented(const char* what, Site site) {
    Finding finding{Kind::Unimplemented, machine::place_of(site), fmt::format("{} is not implemented yet", what)};
    if (!on_core()) machine::stop(finding);
    machine::fault(*machine::running_core, std::move(finding));
}

void narrowed(int64_t given, int64_t kept, Site site) {
    machine::Core* core = machine::running_core;
    if (core == nullptr) return;
    machine::note_misuse(*core, Kind::BadParameter, site, [&] {
        return Finding{
            Kind::BadParameter, machine::place_of(site),
            fmt::format("the argument {} does not fit its parameter, and is silently narrowed to {}", given, kept),
            "split the work into several calls, or use the form that takes a count"};
    });
}

}  // namespace toprope::abi
