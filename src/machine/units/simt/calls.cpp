// The entry points that SIMT code calls.
#include <fmt/format.h>

#include <atomic>

#include "machine/grid/fiber.h"

#include "machine/gate/gate.h"
#include "machine/pipes/order.h"
#include "machine/report.h"

namespace toprope::simt::variables {

TOPROPE_PER_THREAD dim3 threadIdx;
TOPROPE_PER_THREAD dim3 blockIdx;
TOPROPE_PER_THREAD dim3 blockDim;
TOPROPE_PER_THREAD dim3 gridDim;

}  // namespace toprope::simt::variables

namespace toprope::abi::simt {
namespace {

using machine::Core;
using machine::simt::Block;

constexpr uint32_t kMostBlocks = 65535;

[[noreturn, gnu::noinline]] void fail_without_threads(Core& core, const char* call, Site site) {
    machine::fault(core, Kind::BadParameter, site, fmt::format("{} is called outside SIMT threads", call),
                   "start a __simt_vf__ function with asc_vf_call<function>(dim3(threads), ...), or build a SIMT "
                   "kernel with --enable-simt");
}

Block& block_at(const char* call, Site site) {
    Core& core = machine::core_at(site);
    if (!core.fiber->threads.is_running()) [[unlikely]]
        fail_without_threads(core, call, site);
    return core.fiber->threads;
}

}  // namespace

TOPROPE_PER_THREAD State state;

void run(const ThreadStart& call) {
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::V, "asc_vf_call", call.site);
    if (core == nullptr) return;
    if (!core->architecture->has_threads) {
        machine::fault(*core, Kind::BadParameter, call.site,
                       fmt::format("the kernel uses SIMT, which {} does not have", core->architecture->name),
                       "run it with --soc Ascend950PR");
    }
    core->publish_stores();
    core->fiber->threads.run(call);
}

void enter(const char* name, int64_t most_threads, Site site) { block_at(name, site).enter(name, most_threads, site); }

uint32_t check_launch(const char* name, dim3 grid, dim3 threads, Site site) {
    const auto count = [&](const dim3& size, uint32_t most, const char* whole, const char* parts) {
        const double product = 1.0 * size.x * size.y * size.z;
        if (product >= 1 && product <= most) return static_cast<uint32_t>(product);
        machine::stop({Kind::BadParameter, machine::place_of(site),
                       fmt::format("{} cannot be launched: its {} has {} x {} x {} {}, and must have 1 to {}", name,
                                   whole, size.x, size.y, size.z, parts, most)});
    };
    count(threads, kMostThreads, "block", "threads");
    return count(grid, kMostBlocks, "grid", "blocks");
}

const Gathered& gather(uint64_t value, Combine combine, const char* name, const Spot& spot) {
    return block_at(name, spot.site).gather(value, combine, name, spot);
}

void sync_lanes(uint32_t lanes, const Spot& spot) { block_at("sync", spot.site).sync_lanes(lanes, spot); }

void sync_threads(uint32_t tile, const char* name, const Spot& spot) {
    block_at(name, spot.site).sync_threads(tile, name, spot);
}

uint64_t* board(Site site) { return block_at("a cooperative group", site).board(); }

// A warp's active lanes pass a fence together, so a flag that one sets afterwards covers the stores of all.
void fence(bool is_global, const Spot& spot) {
    const char* const name = is_global ? "asc_threadfence" : "asc_threadfence_block";
    Block& block = block_at(name, spot.site);
    block.gather(0, nullptr, name, spot);
    if (is_global) std::atomic_thread_fence(std::memory_order_seq_cst);
    machine::core_at(spot.site).observers.tell(machine::ThreadFenced{is_global});
}

void note_atomic(const volatile void* address, uint32_t bytes, bool is_exchange, const char* name, Site site) {
    Core& core = machine::core_at(site);
    if (!core.fiber->threads.is_running()) {
        // Documented: the scalar unit's atomics go past its cache, and the compiler orders nothing around them.
        machine::TouchedBytes element{
            {static_cast<char*>(const_cast<void*>(address))}, Space::Global, "an element", bytes};
        element.alignment = 1;
        machine::perform(
            core,
            {.name = name, .site = site, .pipe = Pipe::S, .reads = {}, .writes = {&element, 1}, .is_atomic = true},
            [] {});
        return flush_scalar_cache(element.ref.data, site);
    }
    core.observers.tell(
        machine::ThreadAtomic{static_cast<char*>(const_cast<void*>(address)), bytes, is_exchange, name, site});
}

void refuse(const char* what, int64_t value, const char* allowed, Site site) {
    machine::fault(machine::core_at(site), Kind::BadParameter, site,
                   fmt::format("{} is {}, and must be {}", what, value, allowed));
}

Memory memory_of(const volatile void* address) {
    constexpr uintptr_t kLowestAddress = 1U << 16U;
    const void* const plain = const_cast<const void*>(address);
    const Core& core = machine::core_at(Site());
    if (core.is_in_ub(plain)) return Memory::Shared;
    if (core.fiber->stack().reserves(plain)) return Memory::Stack;
    return reinterpret_cast<uintptr_t>(plain) < kLowestAddress ? Memory::None : Memory::Global;
}

uintptr_t base_of(Memory memory, Site site) {
    const Core& core = machine::core_at(site);
    if (memory == Memory::Shared) return reinterpret_cast<uintptr_t>(core.local.ub);
    return memory == Memory::Stack ? reinterpret_cast<uintptr_t>(core.fiber->stack().begin()) : 0;
}

}  // namespace toprope::abi::simt
