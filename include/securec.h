// The bounds-checked memory and string functions that the toolkit's host headers bring with them. Usable from C and
// C++11.
#pragma once

// NOLINTBEGIN(modernize-*): C
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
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

static inline errno_t strcpy_s(char* dst, size_t capacity, const char* src) {
    return memcpy_s(dst, capacity, src, src != NULL ? strlen(src) + 1 : 0);
}

static inline errno_t strcat_s(char* dst, size_t capacity, const char* src) {
    if (dst == NULL || capacity == 0) return EINVAL;
    const size_t used = strnlen(dst, capacity);
    const errno_t status = strcpy_s(dst + used, capacity - used, src);
    if (status != EOK) *dst = 0;
    return status;
}

// Writes at most `count` characters. The result is -1 if the text was cut.
__attribute__((format(printf, 4, 0))) static inline int vsnprintf_s(char* dst, size_t capacity, size_t count,
                                                                    const char* format, va_list values) {
    if (dst == NULL || format == NULL || capacity == 0) return -1;
    const size_t room = count < capacity ? count + 1 : capacity;
    const int length = vsnprintf(dst, room, format, values);
    return (size_t)length < room ? length : -1;
}

__attribute__((format(printf, 4, 5))) static inline int snprintf_s(char* dst, size_t capacity, size_t count,
                                                                   const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(dst, capacity, count, format, values);
    va_end(values);
    return length;
}

#define sprintf_s(dst, capacity, ...) snprintf_s(dst, capacity, (size_t)-1, __VA_ARGS__)
// NOLINTEND(modernize-*)
