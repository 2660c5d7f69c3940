// The elementwise high-level calls as a user meets them: sizes on the host, refusals, and the checker's verdicts.
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"
#include "toprope/math/tiling.h"

namespace toprope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

AscendC::TensorShape shape_of(const std::vector<int64_t>& dimensions) { return AscendC::TensorShape(dimensions); }

TEST(MathSizes, AgreeWithTheirFactors) {
    for (const uint32_t type_size : {2U, 4U}) {
        uint32_t most = 0, least = 0, factor = 0, extra = 1;
        AscendC::GetErfMaxMinTmpSize(shape_of({8, 512}), type_size, false, most, least);
        AscendC::GetErfTmpBufferFactorSize(type_size, factor, extra);
        EXPECT_EQ(most, factor * 8 * 512 * type_size + extra);
        EXPECT_EQ(least, factor * 256);
        EXPECT_GT(least, 0U);
    }
}

TEST(MathSizes, StayOrderedForAnyShape) {
    for (const int64_t elements : {int64_t{-1}, int64_t{0}, int64_t{1}, int64_t{1} << 40U}) {
        EXPECT_GE(AscendC::GetGeluMaxTmpSize(shape_of({elements}), 2), AscendC::GetGeluMinTmpSize(shape_of({1}), 2));
    }
}

const std::string kProgram = R"(
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void kernel(__gm__ float* out, char choice) {
    LocalTensor<float> x(TPosition::VECCALC, 0, 128), y(TPosition::VECCALC, 512, 128);
    LocalTensor<int8_t> bytes(TPosition::VECCALC, 1024, 128);
    Duplicate(x, 1.5f, 70);
    Power(y, x, x, 77);
    const LocalTensor<float> z(TPosition::VECCALC, 2048, 128);
    Fmod(z, y, x, 77);
    Lgamma(y, z, 77);
    CumSum<float>(x, y, y, {1, 80});
    if (choice == 'b') Gelu(y, x, 129);  // too long
    if (choice == 'q') AscendQuant(bytes, x, y, 0.0f, 48, 96);  // odd scales
    GlobalTensor<float> result;
    result.SetGlobalBuffer(out);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(result, x, DataCopyExtParams{1, choice == 'u' ? 71 * 4U : 70 * 4U, 0, 0, 0});
}
int main(int, char** arguments) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    void* out;
    aclrtMalloc(&out, 512, ACL_MEM_MALLOC_HUGE_FIRST);
    kernel<<<1, nullptr, nullptr>>>(static_cast<float*>(out), arguments[1][0]);
    aclrtSynchronizeDevice();
    float copy[71];
    const size_t bytes = (arguments[1][0] == 'u' ? 71 : 70) * sizeof(float);
    aclrtMemcpy(copy, bytes, out, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(out);
    aclrtResetDevice(0);
    aclFinalize();
}
)";

TEST(MathCalls, AreCheckedLaneByLaneAndReportedAtTheUsersLine) {
    const Sandbox box;
    box.write("main.asc", kProgram);
    const auto check = [&](const std::string& choice) { return box.run("toprope check main.asc -- " + choice); };
    const auto place = [](const char* marker) { return "main.asc:" + std::to_string(line_of(kProgram, marker)); };
    const Outcome clean = check("fine");
    EXPECT_EQ(clean.status, 0) << clean;
    EXPECT_THAT(clean.err, Not(HasSubstr("warning:")));
    EXPECT_THAT(check("undefined").err, HasSubstr("[uninitialized]"));
    EXPECT_THAT(check("bounds").err, HasSubstr(place("too long") + ": error: Gelu reads"));
    EXPECT_THAT(check("quant").err, HasSubstr(place("odd scales") + ": error: AscendQuant is given 48 scales"));
}

TEST(MathCalls, AreRefusedByNameOnAChipThatLacksThem) {
    const Sandbox box;
    box.write("main.asc", R"(#include "kernel_operator.h"
        __aicore__ void f(AscendC::LocalTensor<float> x, AscendC::LocalTensor<int32_t> n) {
            AscendC::Hypot(x, x, x);
            AscendC::Tanh(n, n);
        })");
    const Outcome outcome = box.run("toprope cc -c main.asc");
    EXPECT_EQ(outcome.status, 65) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("Hypot does not exist on this chip"));
    EXPECT_THAT(outcome.err, HasSubstr("Tanh does not take this type"));
}

}  // namespace
}  // namespace toprope::test
