#include "machine/units/scalar/pointer_hooks.h"

#include <atomic>
#include <cstring>

#include "machine/units/scalar/elements.h"

namespace toprope::machine {
namespace {

// Nearly all accesses are to the stack, and this one comparison dismisses them. It is empty until an observer asks.
std::atomic<uintptr_t> watched_begin{0};
std::atomic<uintptr_t> watched_bytes{0};

[[gnu::noinline]] void look_at(void* address, size_t bytes, bool writes, bool is_volatile, const void* return_address) {
    if (bytes == 0) return;
    using Kind = abi::ScalarAccess::Kind;
    if (running_core == nullptr) {
        observers().tell(HostAccess{static_cast<char*>(address), bytes, writes, return_address});
    } else if (running_core->is_watched) {
        note_pointer_access(*running_core, static_cast<char*>(address), static_cast<uint32_t>(bytes),
                            {writes ? Kind::Write : Kind::Read, is_volatile, return_address});
    }
}

[[gnu::always_inline, maybe_unused]] inline void on_access(const void* address, size_t bytes, bool writes,
                                                           bool is_volatile = false) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - watched_begin.load(std::memory_order_relaxed);
    if (offset < watched_bytes.load(std::memory_order_relaxed)) [[unlikely]] {
        look_at(const_cast<void*>(address), bytes, writes, is_volatile, __builtin_return_address(0));
    }
}

}  // namespace

void watch_addresses(const void* address) {
    constexpr uintptr_t kUsualBytes = 3 * kRegionBytes;  // pinned, device and on-chip
    if (reinterpret_cast<uintptr_t>(address) - kPinnedRegion >= kUsualBytes) {
        watched_bytes = UINTPTR_MAX;  // the system placed it elsewhere, so any address may matter
        return;
    }
    if (watched_bytes != 0) return;
    watched_begin = kPinnedRegion;
    uintptr_t none = 0;
    watched_bytes.compare_exchange_strong(none, kUsualBytes);
}

}  // namespace toprope::machine

using toprope::machine::on_access;

bool toprope_is_checking = false;

// When toprope itself is built with ThreadSanitizer, these names are that tool's.
#ifndef TOPROPE_SANITIZE_THREAD
// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names
extern "C" {

#define TOPROPE_HOOKS(kind, bytes, is_volatile)                                                                   \
    TOPROPE_API void __tsan_##kind##read##bytes(void* address) { on_access(address, bytes, false, is_volatile); } \
    TOPROPE_API void __tsan_##kind##write##bytes(void* address) { on_access(address, bytes, true, is_volatile); }
#define TOPROPE_HOOKS_OF_SIZE(bytes)        \
    TOPROPE_HOOKS(, bytes, false)           \
    TOPROPE_HOOKS(unaligned_, bytes, false) \
    TOPROPE_HOOKS(volatile_, bytes, true)   \
    TOPROPE_HOOKS(unaligned_volatile_, bytes, true)
TOPROPE_HOOKS_OF_SIZE(1)
TOPROPE_HOOKS_OF_SIZE(2)
TOPROPE_HOOKS_OF_SIZE(4)
TOPROPE_HOOKS_OF_SIZE(8)
TOPROPE_HOOKS_OF_SIZE(16)

TOPROPE_API void* __tsan_memmove(void* dst, const void* src, size_t bytes) {
    on_access(src, bytes, false);
    on_access(dst, bytes, true);
    return std::memmove(dst, src, bytes);
}

TOPROPE_API void* __tsan_memcpy(void* dst, const void* src, size_t bytes) __attribute__((alias("__tsan_memmove")));

TOPROPE_API void* __tsan_memset(void* dst, int value, size_t bytes) {
    on_access(dst, bytes, true);
    return std::memset(dst, value, bytes);
}

// The instrumentation calls these too, and they say nothing about device memory.
TOPROPE_API void __tsan_init() {}
TOPROPE_API void __tsan_vptr_read(void** /*slot*/) {}
TOPROPE_API void __tsan_vptr_update(void** /*slot*/, void* /*table*/) {}
}
// NOLINTEND(bugprone-reserved-identifier)
#endif
