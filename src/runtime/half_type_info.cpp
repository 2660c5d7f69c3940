// What typeid(half), std::any and a thrown half refer to. libstdc++ has these only from version 13, so they are weak.
// They are laid out by hand, as the Itanium ABI has them: a constructor would write into a newer libstdc++'s read-only
// copies, where that is loaded first.
#include <cxxabi.h>

#include <cstddef>

namespace toprope::runtime {

struct FundamentalInfo {
    const void* const* vtable;
    const char* name;
};

struct PointerInfo {
    FundamentalInfo base;
    unsigned qualifiers;
    const FundamentalInfo* pointee;
};

static_assert(sizeof(FundamentalInfo) == sizeof(__cxxabiv1::__fundamental_type_info));
static_assert(sizeof(PointerInfo) == sizeof(__cxxabiv1::__pointer_type_info));

constexpr size_t kFirstFunction = 2;  // of a vtable, after the offset to the top and the class's own type

#pragma GCC visibility push(default)
extern const void* const fundamental_vtable[kFirstFunction + 1] asm("_ZTVN10__cxxabiv123__fundamental_type_infoE");
extern const void* const pointer_vtable[kFirstFunction + 1] asm("_ZTVN10__cxxabiv119__pointer_type_infoE");

[[gnu::weak]] constinit FundamentalInfo half_info asm("_ZTIDF16_") = {&fundamental_vtable[kFirstFunction], "DF16_"};
[[gnu::weak]] constinit PointerInfo half_pointer_info asm("_ZTIPDF16_") = {
    {&pointer_vtable[kFirstFunction], "PDF16_"}, 0, &half_info};
[[gnu::weak]] constinit PointerInfo half_const_pointer_info asm("_ZTIPKDF16_") = {
    {&pointer_vtable[kFirstFunction], "PKDF16_"}, __cxxabiv1::__pbase_type_info::__const_mask, &half_info};
#pragma GCC visibility pop

}  // namespace toprope::runtime
