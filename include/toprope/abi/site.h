// The place in the user's source that a call came from.
#pragma once

#include <cstdint>

#define TOPROPE_API __attribute__((visibility("default")))
// Wrappers vanish even at -O0, so that a debugger steps from the user's line to the next one.
#define TOPROPE_INLINE __attribute__((always_inline, artificial)) inline
// A checked build watches every store whose address may be kept. This spares it those that fill a record.
#if defined(__clang__)
#define TOPROPE_BORROWED __attribute__((noescape))
#else
#define TOPROPE_BORROWED
#endif

namespace toprope {

class Site {
public:
    // Not an aggregate, so that a stray argument can never land in a defaulted Site parameter.
    constexpr explicit Site(const char* file = nullptr, uint32_t line = 0) : file_(file), line_(line) {}

    // As a default argument, this is evaluated where the outermost call is written.
    static constexpr Site here(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE()) {
        return Site(file, line);
    }

    // For a call through a pointer, which cannot bring its line.
    static Site of_call(const void* return_address) {
        Site site("");
        site.line_ = reinterpret_cast<uintptr_t>(return_address);
        return site;
    }

    const void* return_address() const {
        return file_ != nullptr && *file_ == 0 ? reinterpret_cast<const void*>(line_) : nullptr;
    }
    constexpr const char* file() const { return file_; }
    constexpr uint32_t line() const { return static_cast<uint32_t>(line_); }

private:
    const char* file_;
    uint64_t line_;  // a whole word, since a Site is stored and reloaded as two
};

}  // namespace toprope

#define TOPROPE_SITE ::toprope::Site site = ::toprope::Site::here()
