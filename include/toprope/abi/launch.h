// Starting kernels.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi {

// Cube and vector cores per block.
struct alignas(2) KernelShape {
    uint8_t cube_cores;
    uint8_t vector_cores;

    constexpr bool is_declared() const { return cube_cores + vector_cores != 0; }
    constexpr bool is_mixed() const { return cube_cores != 0 && vector_cores != 0; }
};

// How a kernel was compiled. The defaults are a host compiler's.
struct KernelBuild {
    bool auto_sync = true;
    bool marks_loops = false;      // calls `poll`
    bool is_instrumented = false;  // reports its raw memory accesses
    bool has_threads = false;      // its source has SIMT functions
};

struct KernelParameter {
    uint32_t offset;
    uint32_t bytes;
    bool is_pointer;
};

// A kernel as a function of its packed arguments.
struct KernelEntry {
    const char* name;
    void (*invoke)(const void* callee, const char* arguments);
    const void* callee;
    uint32_t callee_bytes;
    const KernelParameter* parameters;
    uint32_t parameter_count;
    uint32_t argument_bytes;
};

struct Dimensions {
    uint32_t x = 0;
    uint32_t y = 0;
    uint32_t z = 0;
};

struct LaunchRequest {
    KernelEntry entry;
    const char* arguments;
    int64_t blocks;
    uint64_t dynamic_ub_bytes;
    void* stream;
    Site site;
    bool cpu_mode;       // runs at once, and needs no device or context
    const void* caller;  // a return address that stands in for the site, or null
    uint64_t tiling_key = 0;
    void* system_workspace = nullptr;
    Dimensions grid{};  // these two are zero unless the kernel is a SIMT one
    Dimensions threads{};
};

// Returns an ACL status. Everything that the request points to is copied.
TOPROPE_API int launch(const LaunchRequest& request);

// The compiler puts this first in every kernel.
TOPROPE_API void enter_kernel(KernelShape shape, KernelBuild build, const char* name, Site site);
// The first shape that a block declares holds.
TOPROPE_API void set_kernel_shape(KernelShape shape, Site site);
TOPROPE_API uint64_t tiling_key(Site site);
TOPROPE_API void*& system_workspace(Site site);

// By KernelMetaType. The types of chips with one kind of core declare nothing.
constexpr KernelShape shape_of_type(uint64_t type) {
    constexpr KernelShape kShapes[] = {{0, 1}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}};
    return type < sizeof kShapes / sizeof kShapes[0] ? kShapes[type] : KernelShape{};
}

struct KeyedKernelType {
    uint64_t key;
    uint64_t type;
};

// What the compiler found among all that a kernel can call. `keyed_count` of KeyedKernelType follow it.
struct KernelUse {
    static constexpr uint16_t kUndeclared = 0xFFFF;
    static constexpr uint16_t kKnownWhenRunning = 0xFFFE;

    bool has_cube_work = false;
    bool has_vector_work = false;
    uint16_t default_type = kUndeclared;
    uint32_t keyed_count = 0;
};

// A source that tells the cores apart at compile time gives each kernel a twin for cube cores. `twin` may be null.
TOPROPE_API void infer_kernel_shape(const KernelUse* own, const KernelUse* twin);
TOPROPE_API bool runs_cube_twin(const KernelUse* twin, const char* name, Site site);

// The shape of kernels that a host compiler built, which declare none.
TOPROPE_API void set_cpu_mode_shape(KernelShape shape);
// Says that such kernels use the cube unit, which makes the default shape a mixed one.
TOPROPE_API bool note_cube_code();
TOPROPE_API void set_cpu_mode_tiling_key(uint64_t key);
TOPROPE_API void* allocate_global(size_t bytes, Site site);
TOPROPE_API void free_global(void* address, Site site);

// Names the chip that the program was built for. TOPROPE_SOC overrides it.
TOPROPE_API bool prefer_chip(const char* name);

}  // namespace toprope::abi
