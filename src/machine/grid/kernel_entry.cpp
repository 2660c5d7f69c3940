// What a kernel tells the machine, and asks it, as it starts.
#include <fmt/format.h>

#include <span>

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
    machine::running_path = 0;
    core.launch->declare_shape(core, shape);
}

uint32_t usable_ub_bytes(Site site) {
    // Documented: the threads' data cache takes at least this much.
    constexpr uint32_t kCacheBytes = 32 * 1024;
    const machine::Core& core = core_at(site);
    return core.architecture->stated_ub_bytes() - (core.build.has_threads ? kCacheBytes : 0);
}

uint64_t tiling_key(Site site) { return core_at(site).launch->spec().tiling_key; }

void*& system_workspace(Site site) { return core_at(site).system_workspace; }

void infer_kernel_shape(const KernelUse* own, const KernelUse* twin) {
    machine::Core& core = *machine::running_core;
    bool is_declared = false;
    for (const KernelUse* use : {own, twin}) {
        if (use == nullptr) continue;
        for (const KeyedKernelType& keyed :
             std::span(reinterpret_cast<const KeyedKernelType*>(use + 1), use->keyed_count)) {
            if (keyed.key == core.launch->spec().tiling_key)
                core.launch->declare_shape(core, shape_of_type(keyed.type));
        }
        core.launch->declare_shape(core, shape_of_type(use->default_type));
        is_declared |= use->default_type != KernelUse::kUndeclared;
    }
    if (!is_declared && (own->has_cube_work || (twin != nullptr && twin->has_cube_work)))
        core.launch->declare_shape(core, {1, static_cast<uint8_t>(own->has_vector_work ? 2 : 0)});
}

bool runs_cube_twin(const KernelUse* twin, const char* name, Site site) {
    if (core_kind(site) != CoreKind::Cube) return false;
    if (twin != nullptr) return true;
    machine::fault(core_at(site), Kind::BadParameter, site,
                   fmt::format("{} exists only where the source is compiled for vector cores", name),
                   "keep a mixed kernel and its launch outside any #if on the kind of core");
}

}  // namespace toprope::abi
