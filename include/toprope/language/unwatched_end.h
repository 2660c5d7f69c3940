// Closes unwatched_begin.h.
#if defined(__TOPROPE_CHECKED__)
#pragma clang attribute pop
#endif
