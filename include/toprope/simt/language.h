// What SIMT adds to the language: launches, vector functions, and what the compiler's rewriting turns into.
#pragma once

#include <cstdint>
#include <type_traits>

#include "toprope/abi/simt.h"
#include "toprope/language/launch.h"
#include "toprope/language/placeholders.h"
#include "toprope/simt/rounding.h"
#include "toprope/simt/types.h"

using namespace toprope::simt::variables;  // NOLINT(google-global-names-in-headers): built into the language

#define __align__(bytes) __attribute__((aligned(bytes)))
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)

extern "C" float jnf(int, float) noexcept;
extern "C" float ynf(int, float) noexcept;

namespace cce {
using ::dim3;  // NOLINT(misc-unused-using-decls)
}

namespace toprope::simt {

using abi::simt::state;

// <<<grid, block, bytes, stream>>>
inline LaunchConfig configure(Site site, const char* name, dim3 grid, dim3 threads, size_t bytes = 0,
                              void* stream = nullptr) {
    return LaunchConfig(site, name, abi::simt::check_launch(name, grid, threads, site), bytes, stream)
        .with_threads({grid.x, grid.y, grid.z}, {threads.x, threads.y, threads.z});
}

// <<<blocks, bytes, stream>>>, for a __vector__ kernel in the same file.
template <class Blocks, class Second, class Stream,
          std::enable_if_t<std::is_pointer_v<Stream> || std::is_null_pointer_v<Stream>, int> = 0>
LaunchConfig configure(Site site, const char* name, Blocks blocks, Second second, Stream stream) {
    return {site, name, blocks, second, stream};
}

template <int64_t kThreads>
constexpr int64_t checked_bound() {
    static_assert(kThreads >= 1 && kThreads <= abi::simt::kMostThreads, "__launch_bounds__ takes 1 to 2048 threads");
    return kThreads;
}
template <int64_t kThreads>
inline constexpr int64_t kLaunchBound = checked_bound<kThreads>();

template <int64_t kRegisters>
constexpr int64_t threads_for_registers() {
    static_assert(kRegisters >= 1 && kRegisters <= 128, "__maxnreg__ takes 1 to 128 registers");
    return kRegisters <= 16 ? 2048 : kRegisters <= 32 ? 1024 : kRegisters <= 64 ? 512 : 256;
}
template <int64_t kRegisters>
inline constexpr int64_t kThreadsForRegisters = threads_for_registers<kRegisters>();

TOPROPE_INLINE void enter(const char* name, int64_t most_threads, Site site) {
    if (__builtin_expect(!state.is_entered, 0)) abi::simt::enter(name, most_threads, site);
}

// Each thread has its own copy of the arguments. One that has waited finds `row_end` zero, and so leaves the loop.
template <class Body>
void run_row(const void* shared, uint32_t first) {
    const Body body = *static_cast<const Body*>(shared);
    uint32_t x = first;
    const uint32_t block = blockIdx.x;
    const uint32_t width = blockDim.x;
    do {
        threadIdx.x = x;
        if (toprope_has_hooks()) {
            asm volatile("" ::: "memory");  // no access may move into another thread's turn
        } else {
            // For all the compiler knows, a thread's stores change these, and each address would load them again.
            __builtin_assume(blockIdx.x == block);
            __builtin_assume(blockDim.x == width);
        }
        Body own = body;
        own();
        if (toprope_has_hooks()) asm volatile("" ::: "memory");
    } while (++x < state.row_end);
}

#if defined(TOPROPE_NO_RESERVED_UB)
constexpr bool kHasReservedUb = false;
#else
constexpr bool kHasReservedUb = true;
#endif

template <class Body>
TOPROPE_INLINE void run_kernel(const char* name, int64_t most_threads, Site site, const Body& body) {
    struct Kernel {
        const char* name;
        int64_t most_threads;
        Site site;
        const Body& body;

        static void run(const void* shared, uint32_t first) {
            const Kernel& kernel = *static_cast<const Kernel*>(shared);
            enter(kernel.name, kernel.most_threads, kernel.site);
            run_row<Body>(&kernel.body, first);
        }
    };
    const Kernel kernel{name, most_threads, site, body};
    abi::simt::run({&Kernel::run, &kernel, nullptr, kHasReservedUb, site});
}

// Stands first in a call that has a parameter pack, and so can have no default argument for its site.
struct Threads {
    constexpr Threads(dim3 given, TOPROPE_SITE) : size(given), place(site) {}
    constexpr Threads(unsigned int x, unsigned int y = 1, unsigned int z = 1, TOPROPE_SITE)
        : size(x, y, z), place(site) {}

    dim3 size;
    Site place;
};

// Whether the first argument is not the function's own.
template <class Function, class... Arguments>
inline constexpr bool kStartsWithThreads = false;
template <class Function, class First, class... Rest>
inline constexpr bool kStartsWithThreads<Function, First, Rest...> =
    std::is_same_v<std::decay_t<First>, dim3> ||
    (std::is_integral_v<std::decay_t<First>> && std::is_invocable_v<Function, Rest...>);

class Steps : abi::simt::Step {
public:
    TOPROPE_INLINE Steps() : Step{state.step, 0, 0} { state.step = this; }
    TOPROPE_INLINE ~Steps() { state.step = outer; }
    Steps(const Steps&) = delete;
    Steps& operator=(const Steps&) = delete;

    TOPROPE_INLINE void reach(uint32_t number) { statement = number; }
    TOPROPE_INLINE void end_round() {
        ++round;
        statement = 0;
    }
};

struct Round {
    TOPROPE_INLINE ~Round() { steps.end_round(); }

    Steps& steps;
};

TOPROPE_INLINE void keep_in_step(TOPROPE_SPOT) {
    if (state.is_entered) abi::simt::gather(0, nullptr, "a volatile access", spot);
}

// What device code means by names that the C library has too.
namespace on_chip {

TOPROPE_INLINE uint64_t clock(TOPROPE_SITE) { return static_cast<uint64_t>(abi::system_cycle(site)); }
inline float fmaxf(float x, float y) { return larger(x, y); }
inline float fminf(float x, float y) { return smaller(x, y); }
inline float jnf(int order, float x) { return order < 0 ? __builtin_nanf("") : ::jnf(order, x); }
inline float ynf(int order, float x) { return order < 0 ? __builtin_nanf("") : ::ynf(order, x); }
inline long lrintf(float x) { return convert<long, Rounding::Even>(x); }
inline long long llrintf(float x) { return convert<long long, Rounding::Even>(x); }
inline long lroundf(float x) { return convert<long, Rounding::Away>(x); }
inline long long llroundf(float x) { return convert<long long, Rounding::Away>(x); }

// These store their second result themselves, since the checker does not see the C library's stores.
TOPROPE_INLINE void sincosf(float x, float* sine, float* cosine) {
    *sine = __builtin_sinf(x);
    *cosine = __builtin_cosf(x);
}

TOPROPE_INLINE float frexpf(float x, int* exponent) {
    int own = 0;
    const float fraction = __builtin_frexpf(x, &own);
    *exponent = own;
    return fraction;
}

TOPROPE_INLINE float modff(float x, float* whole_part) {
    float own = 0;
    const float fraction = __builtin_modff(x, &own);
    *whole_part = own;
    return fraction;
}

TOPROPE_INLINE float remquof(float x, float y, int* quotient) {
    int own = 0;
    const float remainder = __builtin_remquof(x, y, &own);
    *quotient = own;
    return remainder;
}

}  // namespace on_chip

}  // namespace toprope::simt

template <auto function, class... Arguments>
void asc_vf_call(toprope::simt::Threads threads, Arguments... arguments) {
    auto body = [=]() mutable { function(arguments...); };
    toprope::abi::simt::run(
        {&toprope::simt::run_row<decltype(body)>, &body, &threads.size, toprope::simt::kHasReservedUb, threads.place});
}

[[noreturn]] TOPROPE_INLINE void __trap(TOPROPE_SITE) { toprope::abi::trap(site); }

// A function on vector registers runs once, on the core itself.
template <auto function, class... Arguments,
          std::enable_if_t<!toprope::simt::kStartsWithThreads<decltype(function), Arguments...>, int> = 0>
TOPROPE_INLINE void asc_vf_call(Arguments&&... arguments) {
    function(static_cast<Arguments&&>(arguments)...);
}
