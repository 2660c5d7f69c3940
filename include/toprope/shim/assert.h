// The C library's header would replace the kernel's assert, which also takes a message, with its own.
#pragma GCC system_header
#include_next <assert.h>

#if defined(ascendc_assert)
#include "toprope/language/assert_macro.h"
#endif
