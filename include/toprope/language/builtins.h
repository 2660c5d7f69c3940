// What Ascend C source may use without including anything. `toprope cc` includes it first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "toprope/abi/control.h"
#include "toprope/abi/cooperation.h"
#include "toprope/abi/launch.h"
#include "toprope/language/chip.h"
#include "toprope/language/half_support.h"
#include "toprope/language/launch.h"
#include "toprope/language/launch_stub.h"
#include "toprope/language/on_chip.h"
#include "toprope/language/placeholders.h"
#include "toprope/language/print.h"
#include "toprope/language/qualifiers.h"
#include "toprope/language/small_floats.h"

#if defined(__TOPROPE_REWRITTEN__) && !defined(ASCENDC_CPU_DEBUG) && !defined(__CCE__)
#define __CCE__ 1
#endif

#if TOPROPE_DECLARES(Threads)
#include "toprope/simt/language.h"
#endif

enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};

// The compiler applies both at the kernel's start. In CPU mode under a host compiler, SetKernelMode decides.
#define KERNEL_TASK_TYPE_DEFAULT(type) ::toprope::default_kernel_type(type)
#define KERNEL_TASK_TYPE(key, type) ::toprope::keyed_kernel_type(key, type)

namespace toprope {

constexpr abi::Pipe to_pipe(pipe_t pipe) { return static_cast<abi::Pipe>(pipe); }

template <int kCubeCores, int kVectorCores>
constexpr abi::KernelShape mixed_shape() {
    static_assert(kCubeCores == 1 ? kVectorCores >= 0 && kVectorCores <= 2 : kCubeCores == 0 && kVectorCores == 1,
                  "__mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1)");
    return {kCubeCores, kVectorCores};
}

TOPROPE_INLINE void default_kernel_type([[maybe_unused]] KernelMetaType type, [[maybe_unused]] TOPROPE_SITE) {
#if defined(__TOPROPE_REWRITTEN__)
    abi::set_kernel_shape(abi::shape_of_type(type), site);
#endif
}

TOPROPE_INLINE void keyed_kernel_type(uint64_t key, KernelMetaType type, TOPROPE_SITE) {
    if (abi::tiling_key(site) == key) default_kernel_type(type, site);
}

// The system's part of a workspace comes first.
inline constexpr size_t kSystemWorkspaceBytes = size_t{16} << 20U;

// The compiler calls this for a kernel's workspace parameter, which from then on is the user's part.
template <class T>
TOPROPE_INLINE void take_system_workspace(T*& workspace, TOPROPE_SITE) {
    abi::system_workspace(site) = workspace;
    if (workspace != nullptr)
        workspace = reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(workspace) + kSystemWorkspaceBytes);
}

// The calls of the cube unit and of Matmul name this, which is how a kernel's kind of core is found.
#if defined(__TOPROPE_REWRITTEN__)
template <class>
inline constexpr bool kHasCubeCode = true;
#else
template <class>
inline const bool kHasCubeCode = abi::note_cube_code();
#endif

// The compiler puts this at the top of `while` and endless `for` loops, so that a core which waits lets others run.
// Its plug-in fills in whether the loop invalidates the scalar cache.
TOPROPE_INLINE constexpr void loop_tick(bool invalidates = false, TOPROPE_SITE) {
    if (!__builtin_is_constant_evaluated()) invalidates ? abi::poll_and_invalidate(site) : abi::poll(site);
}

// A pack is the least special of templates, so the standard library's and the user's functions win wherever they fit.
namespace scalar_builtins {

template <size_t kCount, class... T>
using IfNumbers =
    std::enable_if_t<sizeof...(T) == kCount && (... && (std::is_arithmetic_v<T> || std::is_same_v<T, half>)),
                     std::common_type<T...>>;

template <class... T>
constexpr typename IfNumbers<2, T...>::type max(T... given) {
    const std::common_type_t<T...> both[] = {static_cast<std::common_type_t<T...>>(given)...};
    return both[0] < both[1] ? both[1] : both[0];
}

template <class... T>
constexpr typename IfNumbers<2, T...>::type min(T... given) {
    const std::common_type_t<T...> both[] = {static_cast<std::common_type_t<T...>>(given)...};
    return both[1] < both[0] ? both[1] : both[0];
}

template <class... One, class T = typename IfNumbers<1, One...>::type,
          std::enable_if_t<std::is_same_v<T, float> || std::is_same_v<T, half>, int> = 0>
T sqrt(One... value) {
    return static_cast<T>(__builtin_sqrtf(static_cast<float>(value)...));
}

template <class... One, class T = typename IfNumbers<1, One...>::type,
          std::enable_if_t<std::is_signed_v<T> || std::is_same_v<T, half>, int> = 0>
constexpr T abs(One... given) {
    const T value{given...};
    return value <= T{0} ? static_cast<T>(T{0} - value) : value;
}

}  // namespace scalar_builtins

template <class T>
struct BytesOf {
    uint8_t bytes[sizeof(T)];
};

#if defined(TOPROPE_BUILT_FOR)
[[maybe_unused]] static const bool kChipNamed = abi::prefer_chip(TOPROPE_BUILT_FOR);
#endif

}  // namespace toprope

// A structure from its bytes, at compile time: for kernels that are specialised for a tiling.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
    toprope::BytesOf<T> copy{};
    for (size_t i = 0; i < sizeof(T); ++i) copy.bytes[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}

using namespace toprope::scalar_builtins;  // NOLINT(google-global-names-in-headers): built into the language
