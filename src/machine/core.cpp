#include "machine/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/symbolize.h"
#include "machine/grid/fiber.h"
#include "machine/grid/launch.h"
#include "machine/report.h"
#include "machine/settings.h"
#include "toprope/abi/utilities.h"

__thread int64_t block_idx __attribute__((tls_model("initial-exec"))) = 0;
__thread int64_t block_num __attribute__((tls_model("initial-exec"))) = 0;

namespace toprope::machine {
namespace {

Observer* installed_observer = nullptr;

}  // namespace

__thread Core* running_core __attribute__((tls_model("initial-exec"))) = nullptr;

Observer* observer() { return installed_observer; }
void set_observer(Observer* watcher) { installed_observer = watcher; }

void Core::reset_registers() {
    constexpr uint64_t kHalfOne = 0x3C00;
    const uint64_t saturates = registers[abi::Register::SaturateFloats];  // documented to survive
    registers = {};
    registers[abi::Register::SaturateFloats] = saturates;
    registers[abi::Register::SaturateCasts] = 1;
    registers[abi::Register::DequantScale] = kHalfOne;
}

void Core::reset() {
    for (OnChipMemory& memory : local.memories)
        memory.filled_end = memory.variables_end = memory.claimed_end = memory.begin;
    local.pipe = nullptr;
    local.buffers.clear();
    local.variable_slots.clear();
    local.reuse_cursor = 0;
    registers[abi::Register::SaturateFloats] = settings().saturate.load(std::memory_order_relaxed) ? 1 : 0;
    reset_registers();
    flags.raised.clear();
    flags.awaited.clear();
    flags.blocked_pipes = 0;
    flags.reserved_ids = {};
    flags.locked.clear();
    flags.reserved_mutexes = 0;
    build = {};
    is_mixed = has_shape = false;
    signals_sent = 0;
    matmul.reset();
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
    const int64_t nanoseconds_per_tick = 1000 / core_at(site).architecture->system_clock_mhz;
    return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count() / nanoseconds_per_tick;
}

void reset_registers(Site site) { core_at(site).reset_registers(); }

void write_register(Register which, uint64_t value, Site site) {
    machine::Registers& registers = core_at(site).registers;
    registers[which] = value;
    if (which == Register::PadValue) registers.has_pad_value = true;
}

uint64_t read_register(Register which, Site site) {
    machine::Core& core = core_at(site);
    const bool is_result =
        which == Register::ReducedValue || which == Register::GatheredCount || which == Register::MergedCounts;
    if (core.observer != nullptr && is_result) core.observer->result_register_read(site);
    return core.registers[which];
}

void reset_control(uint64_t bits, Site site) {
    machine::Core& core = core_at(site);
    const uint64_t current = read_control(site);
    machine::Registers kept = core.registers;
    core.reset_registers();
    core.registers[Register::SaturateFloats] = 1;  // the register's own default, whichever mode kernels start in
    const uint64_t initial = read_control(site);
    core.registers = std::move(kept);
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
    if (core == nullptr || core->observer == nullptr) return;
    core->observer->misuse(
        {Kind::BadParameter, machine::place_of(site),
         fmt::format("the argument {} does not fit its parameter, and is silently narrowed to {}", given, kept),
         "split the work into several calls, or use the form that takes a count"});
}

}  // namespace toprope::abi
