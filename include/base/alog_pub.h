// Writing to the log, for libraries of operators. Every module has the level of APP. Usable from C.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C

#include "base/log_types.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

// 1 if such a message would be written.
int32_t AlogCheckDebugLevel(uint32_t moduleId, int32_t level);
int32_t AlogRecord(uint32_t moduleId, uint32_t logType, int32_t level, const char* format, ...);

// Assumed from their uses: the same two under older names, which the reference has no page for.
int32_t CheckLogLevel(int32_t moduleId, int32_t level);
void DlogRecord(int32_t moduleId, int32_t level, const char* format, ...);
// Assumed: what has been logged is written out.
void DlogFlush(void);  // NOLINT(modernize-redundant-void-arg): C

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
