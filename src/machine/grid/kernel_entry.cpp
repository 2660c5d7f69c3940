// What a kernel tells the machine, and asks it, as it starts.
#include <fmt/format.h>

#include <cstring>

#include "machine/grid/launch.h"
#include "machine/report.h"
#include "toprope/abi/by_registers.h"

namespace toprope::abi {

using machine::core_at;

void set_kernel_shape(KernelShape shape, Site site) {
    machine::Core& core = core_at(site);
    core.launch->declare_shape(core, shape);
}

void enter_kernel(KernelShape shape, KernelBuild build, const char* name, Site site) {
    if (!on_core()) {
        machine::stop(Finding{Kind::HostMisuse, machine::place_of(site),
                              fmt::format("the kernel {} is called like an ordinary function", name),
                              fmt::format("launch it: {}<<<blocks, nullptr, stream>>>(...)", name)});
    }
    machine::Core& core = *machine::running_core;
    core.build = build;
    core.kernel_site = site;
    core.launch->declare_shape(core, shape);
}

uint32_t usable_ub_bytes(Site site) {
    // Documented: the threads' data cache takes at least this much.
    constexpr uint32_t kCacheBytes = 32 * 1024;
    const machine::Core& core = core_at(site);
    return core.architecture->ub_bytes - (core.build.has_threads ? kCacheBytes : 0);
}

uint64_t tiling_key(Site site) { return core_at(site).launch->spec().tiling_key; }

void*& system_workspace(Site site) { return core_at(site).system_workspace; }

void (*find_cube_twin(const CubeTwin* begin, const CubeTwin* end, const char* unit, const char* signature,
                      Site site))() {
    for (const CubeTwin& twin : std::span(begin, end)) {
        if (std::strcmp(twin.unit, unit) == 0 && std::strcmp(twin.signature, signature) == 0) return twin.body;
    }
    machine::fault(core_at(site), Kind::BadParameter, site,
                   fmt::format("{} exists only where the source is compiled for vector cores", signature),
                   "keep a mixed kernel and its launch outside any #if on the kind of core");
}

}  // namespace toprope::abi
