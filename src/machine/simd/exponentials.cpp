// Exp of floats, several vectors at a time: one alone is a long chain of steps, each waiting for the last.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/exponentials.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"
#include "machine/simd/transcendental-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

constexpr size_t kTogether = 4;
constexpr size_t kStepBytes = kTogether * kLanes * sizeof(float);

Kernel one_by_one = nullptr;

// Returns the bytes done. It stops at a value that needs a call, which would push the constants out of the registers.
HWY_NOINLINE size_t ordinary_exponentials(char* dst, const char* src, size_t bytes) {
    size_t at = 0;
    for (; at + kStepBytes <= bytes; at += kStepBytes) {
        Floats x[kTogether];
        auto are_ordinary = hn::FirstN(df, kLanes);
#pragma GCC unroll 4
        for (size_t i = 0; i < kTogether; ++i) {
            x[i] = load<Type::F32>(src + at, i * kLanes);
            are_ordinary = hn::And(are_ordinary, has_ordinary_exponential(x[i]));
        }
        if (!hn::AllTrue(df, are_ordinary)) break;
        find_ordinary_exponentials(x);
#pragma GCC unroll 4
        for (size_t i = 0; i < kTogether; ++i) store<Type::F32>(x[i], dst + at, i * kLanes, false);
    }
    return at;
}

void exponentials(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count,
                  const Arguments& given) {
    const size_t bytes = count * sizeof(float);
    for (size_t at = 0; at < bytes; at += kStepBytes) {
        at += ordinary_exponentials(dst + at, a + at, bytes - at);
        const size_t rest = HWY_MIN(kStepBytes, bytes - at);
        if (rest != 0) one_by_one(dst + at, a + at, nullptr, nullptr, rest / sizeof(float), given);
    }
}

}  // namespace

void fill_exponentials(KernelTable& table) {
    Kernel& kernel = table.lane(VectorOp::Exp, Type::F32, Type::F32);
    one_by_one = kernel;
    kernel = exponentials;
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {

HWY_EXPORT(fill_exponentials);
void add_exponentials(KernelTable& table) { HWY_DYNAMIC_DISPATCH(fill_exponentials)(table); }

}  // namespace toprope::machine::simd
#endif
