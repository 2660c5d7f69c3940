// The bounds-checked memory functions that the toolkit's host headers bring with them. Usable from C and C++11.
#pragma once

// NOLINTBEGIN(modernize-*): C
#include <errno.h>
#include <stddef.h>
#include <string.h>

typedef int errno_t;
#ifndef EOK
#define EOK 0
#endif

// As in Annex K of C11, a copy that does not fit clears the destination.
static inline errno_t memcpy_s(void* dst, size_t capacity, const void* src, size_t count) {
    if (dst == NULL) return EINVAL;
    if (src == NULL || count > capacity) {
        memset(dst, 0, capacity);
        return src == NULL ? EINVAL : ERANGE;
    }
    memmove(dst, src, count);
    return EOK;
}

static inline errno_t memmove_s(void* dst, size_t capacity, const void* src, size_t count) {
    return memcpy_s(dst, capacity, src, count);
}

static inline errno_t memset_s(void* dst, size_t capacity, int value, size_t count) {
    if (dst == NULL) return EINVAL;
    memset(dst, value, count < capacity ? count : capacity);
    return count > capacity ? ERANGE : EOK;
}
// NOLINTEND(modernize-*)
