// A program of several cases, chosen by its first argument. Each prints the numbers that its kernels left.
#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string_view>

#include "acl/acl.h"

using Out = __gm__ int64_t*;

struct Case {
    std::string_view name;
    void (*launch)(Out out, aclrtStream stream);
};

inline int run_case(std::string_view name, std::initializer_list<Case> cases) {
    constexpr int64_t kUnwritten = -1;
    int64_t values[64];
    aclrtStream stream = nullptr;
    void* out = nullptr;
    if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
        aclrtMalloc(&out, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemset(out, sizeof values, 0xFF, sizeof values))
        return 1;
    for (const Case& each : cases) {
        if (each.name == name) each.launch(static_cast<Out>(out), stream);
    }
    if (aclrtSynchronizeStream(stream) ||
        aclrtMemcpy(values, sizeof values, out, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST))
        return 1;
    for (const int64_t value : values) {
        if (value != kUnwritten) std::printf("%lld ", static_cast<long long>(value));
    }
    return aclrtFree(out) || aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
}

#define CASE(name) void name([[maybe_unused]] Out out, [[maybe_unused]] aclrtStream stream)
#define NAMED(name) \
    Case { #name, name }
