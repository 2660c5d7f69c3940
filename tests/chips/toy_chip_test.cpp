// CMakeLists.txt adds one row to the table of chips. Every part must then know the chip.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/sandbox.h"

namespace toprope::test {
namespace {

using testing::HasSubstr;

constexpr const char* kProgram = R"(#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

static_assert(toprope::kChip.ub_bytes == 40 * 1024 && !toprope::kChip.has_scatter);

__global__ __vector__ void invert(__gm__ float* result, uint32_t address) {
    const LocalTensor<float> values(TPosition::VECCALC, address, 64);
    Duplicate(values, 3.0F, 64);
    Reciprocal(values, values, 64);
    result[0] = values.GetValue(0);
    result[1] = __NPU_ARCH__;
}

int main(int argc, char**) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    int64_t cores = 0;
    size_t free = 0, total = 0;
    aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores);
    aclrtGetMemInfo(ACL_HBM_MEM, &free, &total);
    float* result = nullptr;
    float values[2];
    aclrtMalloc((void**)&result, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    invert<<<1, nullptr, nullptr>>>(result, argc > 1 ? 40 * 1024 : 0);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values, sizeof values, result, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%s %ld %zu %g %g\n", aclrtGetSocName(), cores, total, values[0], values[1]);
}
)";

TEST(ToyChip, IsOneRowForTheHeadersCompilerMachineRuntimeAndProfiler) {
    const Sandbox sandbox;
    sandbox.write("invert.asc", kProgram);
    const Outcome installed = sandbox.run("build='" + build_dir().string() + R"('; toy="$build/tests/chips"; set -e
        mkdir bin lib; cp -a "$build/lib/toprope" lib; rm lib/toprope/include
        cp -rL "$build/lib/toprope/include/" "$toy/include" lib/toprope
        cp "$toy/toy_toprope" bin/toprope; cp -a "$toy"/libtoprope.so* lib/toprope/lib64
        bin/toprope cc --npu-soc=Toy1 invert.asc -o invert)");
    ASSERT_EQ(installed.status, 0) << installed;

    // An estimate would be 0.333008.
    EXPECT_EQ(sandbox.run("./invert").out, "Toy1 6 5242880 0.333333 9001\n");
    EXPECT_THAT(sandbox.run("./invert beyond").err, HasSubstr("UB has 40960 bytes"));
    ASSERT_EQ(sandbox.run("bin/toprope profile --out times -- ./invert").status, 0);
    const nlohmann::json launch = nlohmann::json::parse(sandbox.read("times/summary.json")).at("launches").at(0);
    EXPECT_EQ(launch.at("chip"), "Toy1");
    EXPECT_GT(launch.at("predicted_us"), 0);
}

}  // namespace
}  // namespace toprope::test
