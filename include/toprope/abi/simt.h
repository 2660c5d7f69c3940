// SIMT threads: what the code of a thread and the machine that runs it tell each other.
#pragma once

#include "toprope/abi/types.h"

struct dim3 {
    constexpr dim3(unsigned int width = 1, unsigned int height = 1, unsigned int depth = 1)
        : x(width), y(height), z(depth) {}

    unsigned int x;
    unsigned int y;
    unsigned int z;
};

#define TOPROPE_PER_THREAD __thread __attribute__((tls_model("initial-exec")))

// The language's built-in variables. A local of the same name hides them.
namespace toprope::simt::variables {

TOPROPE_API extern TOPROPE_PER_THREAD dim3 threadIdx;
TOPROPE_API extern TOPROPE_PER_THREAD dim3 blockIdx;
TOPROPE_API extern TOPROPE_PER_THREAD dim3 blockDim;
TOPROPE_API extern TOPROPE_PER_THREAD dim3 gridDim;
inline constexpr int32_t warpSize = 32;

}  // namespace toprope::simt::variables

namespace toprope::abi::simt {

inline constexpr uint32_t kLanes = 32;
inline constexpr uint32_t kMostThreads = 2048;

// How far a thread has come in one function or loop. A warp's lanes are active together where all their steps agree.
struct Step {
    const Step* outer;
    uint32_t round;
    uint32_t statement;  // ascends through the source
};

struct State {
    uint32_t row_end;         // threads run until threadIdx.x reaches this
    bool is_entered;          // `enter` has been called for this run of the threads
    bool saturates;           // results in narrow floats
    bool saturates_if_asked;  // those of the conversions named `_sat`
    const Step* step;
};
TOPROPE_API extern TOPROPE_PER_THREAD State state;

// Tells apart the calls on one line.
struct Spot {
    Site site;
    uint32_t column;

#if defined(__clang__)
    static constexpr Spot here(TOPROPE_SITE, uint32_t column = __builtin_COLUMN()) { return {site, column}; }
#else
    static constexpr Spot here(TOPROPE_SITE) { return {site, 0}; }
#endif
};

struct ThreadStart {
    // Runs the threads from threadIdx.x = `first` on, one after another.
    void (*run_row)(const void* body, uint32_t first);
    const void* body;
    const dim3* threads;  // null for a whole kernel, whose launch says
    bool has_reserved_ub;
    Site site;
};
// Returns when every thread has.
TOPROPE_API void run(const ThreadStart& call);
// The compiler puts this first in a SIMT kernel or function.
TOPROPE_API void enter(const char* name, int64_t most_threads, Site site);
// The number of blocks. Ends the program if the chip would refuse the launch.
TOPROPE_API uint32_t check_launch(const char* name, dim3 grid, dim3 threads, Site site);

// What the active lanes of a warp brought to one call. It is good until the thread's next call.
struct Gathered {
    uint32_t active;
    uint32_t nonzero;
    uint64_t combined;
    uint64_t values[kLanes];
};
using Combine = uint64_t (*)(uint64_t, uint64_t);
TOPROPE_API const Gathered& gather(uint64_t value, Combine combine, const char* name, const Spot& spot);
// Every one of `lanes` must be active.
TOPROPE_API void sync_lanes(uint32_t lanes, const Spot& spot);
// Waits for the thread's run of `tile` threads, or for the whole block if that is zero.
TOPROPE_API void sync_threads(uint32_t tile, const char* name, const Spot& spot);
// A word for each thread of the block, for exchanges between warps.
TOPROPE_API uint64_t* board(Site site);
TOPROPE_API void fence(bool is_global, const Spot& spot);
// For a checked build. An exchange is how locks and flags are set; the other atomics accumulate.
TOPROPE_API void note_atomic(const volatile void* address, uint32_t bytes, bool is_exchange, const char* name,
                             Site site);
[[noreturn]] TOPROPE_API void refuse(const char* what, int64_t value, const char* allowed, Site site);

enum class Memory : uint8_t { None, Global, Shared, Stack };
TOPROPE_API Memory memory_of(const volatile void* address);
// The address that offsets in that memory count from.
TOPROPE_API uintptr_t base_of(Memory memory, Site site);

// To a value of `type`, which is F16, BF16 or F32.
TOPROPE_API float round_to(Type type, double value, Rounding rounding);
// a * b + c, with a last bit that is set if it is inexact, so that rounding it again is as good as rounding once.
TOPROPE_API double multiply_add(float a, float b, float c);

// The functions that the C library lacks.
enum class Special : uint8_t { SinPi, CosPi, TanPi, ErfInverse, ErfcInverse, ScaledErfc, BesselI0, BesselI1 };
TOPROPE_API double evaluate(Special function, double x);

}  // namespace toprope::abi::simt

#define TOPROPE_SPOT ::toprope::abi::simt::Spot spot = ::toprope::abi::simt::Spot::here()
