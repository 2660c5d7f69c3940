// Like <assert.h>, this has no guard: each inclusion follows NDEBUG anew.
#undef assert
#if defined(NDEBUG)
#define assert(...) toprope_skip_assert()
#else
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
