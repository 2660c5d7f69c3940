// aclrtc, and launching what it builds.
#include "acl/acl_rt_compile.h"
#include "tests/runtime/device.h"
#include "tests/support/sandbox.h"

namespace {

using Compilation = OnDevice;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSource = R"(#include "constants/base.h"
extern "C" __global__ __aicore__ void plain(__gm__ int* out, short extra) { out[0] = kBase + extra; }
template <int kFactor>
__global__ __aicore__ void scaled(__gm__ int* out, short extra) { out[1] = kFactor * extra + FROM_OPTION; }
)";

TEST_F(Compilation, BuildsPlainAndTemplateKernels) {
    const char* header = "constexpr int kBase = 100;";
    const char* header_name = "constants/base.h";
    const char* option = "-DFROM_OPTION=7";
    aclrtcProg program = nullptr;
    EXPECT_OK(aclrtcCreateProg(&program, kSource, "mine", 1, &header, &header_name));
    EXPECT_OK(aclrtcAddNameExpr(program, "scaled<3>"));
    const char* lowered = nullptr;
    EXPECT_EQ(aclrtcGetLoweredName(program, "scaled<3>", &lowered), ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION);
    ASSERT_EQ(aclrtcCompileProg(program, 1, &option), ACL_SUCCESS) << recent_error();
    EXPECT_OK(aclrtcGetLoweredName(program, "scaled<3>", &lowered));
    size_t bytes = 0;
    EXPECT_OK(aclrtcGetBinDataSize(program, &bytes));
    std::vector<char> data(bytes);
    EXPECT_OK(aclrtcGetBinData(program, data.data()));

    aclrtBinHandle binary = nullptr;
    EXPECT_OK(aclrtBinaryLoadFromData(data.data(), bytes, nullptr, &binary));
    int* out = zeros<int>(2);
    short extra = 5;
    void* arguments[] = {static_cast<void*>(&out), &extra};
    for (const char* name : {"plain", lowered}) {
        aclrtFuncHandle function = nullptr;
        EXPECT_OK(aclrtBinaryGetFunction(binary, name, &function));
        EXPECT_OK(aclrtLaunchKernelWithArgsArray(function, 1, stream, nullptr, arguments));
    }
    EXPECT_THAT(download(out, 2), ElementsAre(105, 22));
    EXPECT_OK(aclrtcDestroyProg(&program));
}

TEST_F(Compilation, KeepsTheCompilersMessages) {
    aclrtcProg program = nullptr;
    EXPECT_OK(aclrtcCreateProg(&program, "\nint x = y;", "broken", 0, nullptr, nullptr));
    EXPECT_EQ(aclrtcCompileProg(program, 0, nullptr), ACL_ERROR_RTC_COMPILATION);
    size_t bytes = 0;
    EXPECT_OK(aclrtcGetCompileLogSize(program, &bytes));
    std::string log(bytes, '?');
    EXPECT_OK(aclrtcGetCompileLog(program, log.data()));
    EXPECT_THAT(log, HasSubstr("broken:2:9: error"));
    EXPECT_EQ(aclrtcGetBinDataSize(program, &bytes), ACL_ERROR_RTC_INVALID_PROG);
    EXPECT_OK(aclrtcDestroyProg(&program));
    aclrtBinHandle binary = nullptr;
    EXPECT_EQ(aclrtBinaryLoadFromData(log.data(), log.size(), nullptr, &binary), ACL_ERROR_INVALID_FILE);
}

TEST_F(Compilation, AFileIsLaunchedWithAListOfArgumentsOrWithTheirBytes) {
    const toprope::test::Sandbox box;
    const char* const source =
        R"(extern "C" __global__ __vector__ void add(__gm__ int* out, int64_t step) { *out += step; })";
    aclrtcProg program = nullptr;
    size_t bytes = 0;
    EXPECT_OK(aclrtcCreateProg(&program, source, "add", 0, nullptr, nullptr));
    EXPECT_OK(aclrtcCompileProg(program, 0, nullptr));
    EXPECT_OK(aclrtcGetBinDataSize(program, &bytes));
    std::string content(bytes, '\0');
    EXPECT_OK(aclrtcGetBinData(program, content.data()));
    EXPECT_OK(aclrtcDestroyProg(&program));
    box.write("add.o", content);
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    aclrtArgsHandle list = nullptr;
    aclrtParamHandle parameter = nullptr;
    struct {
        int* out;
        int64_t step;
    } given{zeros<int>(1), 1};
    EXPECT_OK(aclrtBinaryLoadFromFile((box.path() / "add.o").c_str(), nullptr, &binary));
    EXPECT_OK(aclrtBinaryGetFunction(binary, "add", &function));
    EXPECT_OK(aclrtKernelArgsInit(function, &list));
    EXPECT_OK(aclrtKernelArgsAppend(list, static_cast<void*>(&given.out), 8, &parameter));
    EXPECT_OK(aclrtKernelArgsAppend(list, &given.step, 8, &parameter));
    given.step = 20;
    EXPECT_OK(aclrtKernelArgsParaUpdate(list, parameter, &given.step, 8));
    EXPECT_OK(aclrtKernelArgsFinalize(list));
    EXPECT_OK(aclrtLaunchKernelWithConfig(function, 1, stream, nullptr, list, nullptr));
    given.step = 300;
    EXPECT_OK(aclrtLaunchKernel(function, 1, upload(std::vector{given}), sizeof given, stream));
    EXPECT_THAT(download(given.out, 1), ElementsAre(320));
    EXPECT_OK(aclrtBinaryUnLoad(binary));
}

}  // namespace
