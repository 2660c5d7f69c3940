// A checked build watches the memory accesses of the user's code. Those that fill records would only cost time.
#if defined(__TOPROPE_CHECKED__)
#pragma clang attribute push(__attribute__((no_sanitize("thread"))), apply_to = function)
#endif
