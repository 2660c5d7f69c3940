// What the toolchain's tests share.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/support/sandbox.h"

namespace toprope::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// Spelled out, since they are a contract with scripts.
inline constexpr int kUsage = 64;
inline constexpr int kDoesNotCompile = 65;
inline constexpr int kFault = 66;
inline constexpr int kNotImplemented = 69;

MATCHER_P(Prints, text, "succeeds and prints " + testing::PrintToString(text)) {
    return arg.status == 0 && arg.out == text;
}

MATCHER_P2(Fails, status, text, "exits with " + std::to_string(status) + " and says " + testing::PrintToString(text)) {
    return arg.status == status && arg.err.find(text) != std::string::npos;
}

inline std::string shell_path(const std::filesystem::path& path) { return "'" + path.string() + "'"; }

// The quickest program to compile that launches a kernel. `before` comes first, and may define what it prints.
inline std::string program_printing(const std::string& value, const std::string& before = "") {
    return before + R"(#include "acl/acl.h"
__global__ __vector__ void store(__gm__ int* out) {
    const int value = )" +
           value + R"(;
    *out = value;
}
int main() {
    void* out = nullptr;
    int result = 0;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&out, sizeof result, ACL_MEM_MALLOC_HUGE_FIRST);
    store<<<1, nullptr, nullptr>>>(static_cast<int*>(out));
    aclrtSynchronizeDevice();
    aclrtMemcpy(&result, sizeof result, out, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST);
    __builtin_printf("%d", result);
    aclrtFree(out);
    aclrtResetDevice(0);
    return aclFinalize();
}
)";
}

class Toolchain : public testing::Test, protected Sandbox {};

}  // namespace toprope::test
