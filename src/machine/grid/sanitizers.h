// What AddressSanitizer and ThreadSanitizer must be told about stacks that we switch ourselves. In an ordinary build
// it all compiles to nothing.
#pragma once

#include <cstddef>

#if defined(TOPROPE_SANITIZE_ADDRESS)
#include <sanitizer/asan_interface.h>
#elif defined(TOPROPE_SANITIZE_THREAD)
#include <sanitizer/tsan_interface.h>

#include <memory>
#endif

// For a function whose frame is hashed. The tool's own calls would leave ever new values in the frame's unused slots.
#if defined(TOPROPE_SANITIZE_THREAD)
#define TOPROPE_HASHED_FRAME [[clang::disable_sanitizer_instrumentation]]
#else
#define TOPROPE_HASHED_FRAME
#endif

namespace toprope::machine {

// For frames that are read as plain bytes, or that were left without returning.
inline void forget_frames([[maybe_unused]] const char* begin, [[maybe_unused]] const char* end) {
#if defined(TOPROPE_SANITIZE_ADDRESS)
    __asan_unpoison_memory_region(begin, static_cast<size_t>(end - begin));
#endif
}

// The scheduler calls `starting` and `started` around the making of a fiber, and `entering` and `left` around each of
// its turns. The fiber calls `entered` and `leaving` within the turn.
class StackSwitches {
public:
#if defined(TOPROPE_SANITIZE_ADDRESS)
    // Boost leaves a finished fiber without returning from its outermost frames.
    void starting(const char* stack_end) { forget_frames(stack_end - (size_t{16} << 10U), stack_end); }
    void started() {}
    void entering(const char* stack, size_t bytes) { __sanitizer_start_switch_fiber(nullptr, stack, bytes); }
    void entered() { __sanitizer_finish_switch_fiber(nullptr, &outer_stack_, &outer_bytes_); }
    void leaving() { __sanitizer_start_switch_fiber(nullptr, outer_stack_, outer_bytes_); }
    void left() { __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr); }

private:
    const void* outer_stack_ = nullptr;
    size_t outer_bytes_ = 0;
#elif defined(TOPROPE_SANITIZE_THREAD)
    // Inlined, since the tool would count a call on one stack and its return on the other.
    [[gnu::always_inline]] void starting(const char* /*stack_end*/) {
        fiber_.reset(__tsan_create_fiber(0));
        entering(nullptr, 0);
    }
    [[gnu::always_inline]] void started() { left(); }
    [[gnu::always_inline]] void entering(const char* /*stack*/, size_t /*bytes*/) {
        outer_ = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(fiber_.get(), 0);
    }
    void entered() {}
    void leaving() {}
    [[gnu::always_inline]] void left() { __tsan_switch_to_fiber(outer_, 0); }

private:
    std::unique_ptr<void, void (*)(void*)> fiber_{nullptr, __tsan_destroy_fiber};
    void* outer_ = nullptr;
#else
    void starting(const char* /*stack_end*/) {}
    void started() {}
    void entering(const char* /*stack*/, size_t /*bytes*/) {}
    void entered() {}
    void leaving() {}
    void left() {}
#endif
};

}  // namespace toprope::machine
