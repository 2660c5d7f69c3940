// Synchronisation, control registers and debugging output.
#pragma once

#include "toprope/abi/types.h"

// The language's built-in variables. A local of the same name hides them, as on the chip.
extern "C" {
TOPROPE_API extern __thread int64_t block_idx;
TOPROPE_API extern __thread int64_t block_num;
}

namespace toprope::abi {

// Which of its block's vector cores this is, and of how many. A cube core is 0 of 1.
TOPROPE_API extern __thread int32_t sub_block;
TOPROPE_API extern __thread int32_t sub_blocks;

TOPROPE_API void set_flag(Pipe from, Pipe to, int32_t id, Site site);
TOPROPE_API void wait_flag(Pipe from, Pipe to, int32_t id, Site site);
TOPROPE_API void pipe_barrier(Pipe pipe, Site site);
TOPROPE_API int32_t find_event(Pipe from, Pipe to, bool reserve, Site site);
TOPROPE_API void release_event(Pipe from, Pipe to, int32_t id, Site site);

// A lock makes its pipe wait for the unlocks before it, unless it does not `block`.
TOPROPE_API void lock_mutex(Pipe pipe, uint32_t id, bool blocks, Site site);
TOPROPE_API void unlock_mutex(Pipe pipe, uint32_t id, Site site);
TOPROPE_API uint8_t reserve_mutex(Site site);
TOPROPE_API void release_mutex(uint32_t id, Site site);

// `cores` is 0 for all of them.
TOPROPE_API void sync_all(int32_t cores, bool with_cube_cores, Site site);
TOPROPE_API void sync_all_in_memory(const Ref& global, const Ref& local, int32_t cores, Site site);

enum class CrossCoreMode : uint8_t { SameKind = 0, VectorPair = 1, CubeAndVectors = 2, CubeAndOneVector = 4 };
TOPROPE_API void set_cross_core_flag(CrossCoreMode mode, Pipe pipe, uint32_t id, Site site);
// Only CubeAndOneVector has flags of its own. A wait on the scalar unit holds every pipe.
TOPROPE_API void wait_cross_core_flag(uint32_t id, Site site, CrossCoreMode mode = CrossCoreMode::SameKind,
                                      Pipe pipe = Pipe::S);

// A cube core that works for the vector cores of its block. Returns when they have all ended.
TOPROPE_API void serve_vector_cores(const char* name, Site site);
// For the report if no cube core serves.
struct CubeService {
    const char* name;
    const char* remedy;
};
// Has it run `work`, ordered after this core's instructions on `after`. The results may be used only once
// `await_cube_core` has been given the ticket that is returned.
TOPROPE_API uint32_t call_cube_core(const CubeService& service, void (*work)(void* context), void* context, Pipe after,
                                    Site site);
TOPROPE_API void await_cube_core(uint32_t ticket, Site site);

// `address` is null for the whole cache.
TOPROPE_API void flush_scalar_cache(const void* address, Site site);
// Called by every loop that might wait for another core.
TOPROPE_API void poll(Site site);
TOPROPE_API void poll_and_invalidate(Site site);

enum class Register : uint8_t {
    CounterMode,
    DequantScale,
    PadValue,
    AtomicCombine,
    AtomicType,
    SaturateFloats,
    SaturateCasts,
    SaturatePerCall,  // CTRL[60] is clear: each conversion says whether it saturates
    ReducedValue,
    ReducedIndex,
    GatheredCount,
    MergedCounts,
    StoreAtomic,
    OtherControlBits,
    SyncBase,
    Addresses,
    LastAddresses = Addresses + 15,
    DimensionPadCounts,
    DimensionPadValue,
    DimensionStrides,  // of the destination and the source, for each of five dimensions
    LastDimensionStrides = DimensionStrides + 9,
    Count
};
TOPROPE_API void write_register(Register which, uint64_t value, Site site);
TOPROPE_API uint64_t read_register(Register which, Site site);
TOPROPE_API void set_mask_bits(uint64_t high, uint64_t low, Site site);
TOPROPE_API void set_mask_lanes(int64_t lanes, uint32_t element_bits, Site site);
TOPROPE_API void move_compare_mask(const Ref& tensor, bool to_register, Site site);
TOPROPE_API void reset_registers(Site site);

enum class CoreKind : uint8_t { Vector, Cube };
TOPROPE_API CoreKind core_kind(Site site);
TOPROPE_API int64_t system_cycle(Site site);
TOPROPE_API bool on_core();

struct PrintArgument {
    enum class Kind : uint8_t { Signed, Unsigned, Real, Text, Pointer };
    Kind kind;
    uint8_t bytes;
    union {
        uint64_t integer;
        double real;
        const void* pointer;
    };
};
TOPROPE_API int print(const char* format, const PrintArgument* arguments, size_t count, Site site);

struct TensorDump {
    Ref ref;
    Space space;
    Type type;
    uint32_t label;
    uint32_t elements;
    const uint32_t* shape;
    uint32_t rank;
    bool is_register = false;
};
TOPROPE_API void dump(const TensorDump& tensor, Site site);

[[noreturn]] TOPROPE_API void assertion_failed(const char* text, const char* format, const PrintArgument* arguments,
                                               size_t count, Site site);
[[noreturn]] TOPROPE_API void trap(Site site);
[[noreturn]] TOPROPE_API void unimplemented(const char* what, Site site);
// Stops the core, as for any bad parameter.
[[noreturn]] TOPROPE_API void refuse(const char* problem, Site site);
// An argument did not fit the parameter that it was passed to.
TOPROPE_API void narrowed(int64_t given, int64_t kept, Site site);

}  // namespace toprope::abi
