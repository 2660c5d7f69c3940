#include <cmath>
#include <cstdlib>
#include <thread>

#include "tests/runtime/device.h"
#include "tests/support/sandbox.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

using testing::HasSubstr;

TEST(Init, RefusesRepeats) {
    EXPECT_OK(aclInit(nullptr));
    EXPECT_EQ(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
    EXPECT_OK(aclFinalize());
    EXPECT_EQ(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE);
}

TEST(Init, ReadsTheDefaultDeviceAndNamesABadFile) {
    const toprope::test::Sandbox box;
    EXPECT_EQ(aclInit((box.path() / "absent.json").c_str()), ACL_ERROR_INVALID_FILE);
    EXPECT_THAT(recent_error(), HasSubstr("absent.json"));
    box.write("cut.json", "{\n\"defaultDevice\": ");
    EXPECT_EQ(aclInit((box.path() / "cut.json").c_str()), ACL_ERROR_PARSE_FILE);
    EXPECT_THAT(recent_error(), HasSubstr("line 2"));

    box.write("acl.json", R"({"defaultDevice": {"default_device": "0"}})");
    EXPECT_OK(aclInit((box.path() / "acl.json").c_str()));
    int32_t device = -1;
    EXPECT_OK(aclrtGetDevice(&device));
    EXPECT_EQ(device, 0);
    EXPECT_OK(aclrtResetDevice(0));
    EXPECT_OK(aclFinalize());
}

using Context = OnDevice;

TEST_F(Context, AnErrorMessageIsReadOnceAndOnItsOwnThread) {
    EXPECT_EQ(aclrtSetDevice(99), ACL_ERROR_RT_INVALID_DEVICEID);
    std::thread([] { EXPECT_EQ(aclGetRecentErrMsg(), nullptr); }).join();
    EXPECT_THAT(recent_error(), testing::AllOf(HasSubstr("aclrtSetDevice"), HasSubstr("99")));
    EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
    EXPECT_EQ(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_EQ(aclrtGetLastError(ACL_RT_THREAD_LEVEL), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_OK(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
}

TEST_F(Context, ANewThreadHasNoneUntilItIsGivenOne) {
    aclrtContext context = nullptr;
    EXPECT_OK(aclrtGetCurrentContext(&context));
    std::thread([&] {
        aclrtStream other = nullptr;
        EXPECT_EQ(aclrtCreateStream(&other), ACL_ERROR_RT_CONTEXT_NULL);
        EXPECT_OK(aclrtSetCurrentContext(context));
        EXPECT_OK(aclrtCreateStream(&other));
        EXPECT_OK(aclrtDestroyStream(other));
    }).join();
}

TEST_F(Context, TakesItsStreamsWithIt) {
    aclrtContext context = nullptr;
    aclrtStream other = nullptr;
    EXPECT_OK(aclrtCreateContext(&context, 0));
    EXPECT_OK(aclrtCreateStream(&other));
    EXPECT_OK(aclrtDestroyContext(context));
    EXPECT_EQ(aclrtSynchronizeStream(other), ACL_ERROR_RT_STREAM_CONTEXT);
    EXPECT_EQ(aclrtSetCurrentContext(context), ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT_OK(aclrtSynchronizeStream(stream));
}

TEST(Platform, GivesEachChipsPublishedFigures) {
    using namespace platform_ascendc;
    const std::pair<const char*, uint32_t> cube_cores[] = {
        {"Ascend910B1", 24}, {"Ascend910B2", 24}, {"Ascend910B3", 20}, {"Ascend910B4", 20}, {"Ascend910_9391", 24}};
    for (const auto& [name, cores] : cube_cores) {
        const PlatformAscendC* const platform = PlatformAscendCManager::GetInstance(name);
        ASSERT_NE(platform, nullptr) << name;
        EXPECT_EQ(platform->GetCoreNumAic(), cores) << name;
        EXPECT_EQ(platform->GetCoreNumAiv(), 2 * cores) << name;
        uint64_t bytes = 0;
        platform->GetCoreMemSize(CoreMemType::UB, bytes);
        EXPECT_EQ(bytes, 192U * 1024 - 256) << name;
        platform->GetCoreMemSize(CoreMemType::L1, bytes);
        EXPECT_EQ(bytes, 512U * 1024 - 256) << name;
    }
    EXPECT_EQ(PlatformAscendCManager::GetInstance("Ascend1"), nullptr);
}

TEST(Float16, ConvertsWithTiesToEven) {
    EXPECT_EQ(aclFloatToFloat16(1.0F), 0x3C00);
    EXPECT_EQ(aclFloatToFloat16(2049.0F), 0x6800);
    EXPECT_EQ(aclFloatToFloat16(2051.0F), 0x6802);
    EXPECT_EQ(aclFloat16ToFloat(0x0001), 0x1p-24F);
    for (uint16_t bits = 0; bits < 0x7C00; ++bits) ASSERT_EQ(aclFloatToFloat16(aclFloat16ToFloat(bits)), bits);
}

TEST(Float16, GivesOnlyFiniteValues) {
    EXPECT_EQ(aclFloat16ToFloat(0x7C00), 65536.0F);
    EXPECT_EQ(aclFloat16ToFloat(0xFC00), -65536.0F);
    EXPECT_EQ(aclFloat16ToFloat(0x7E00), 98304.0F);
    EXPECT_EQ(aclFloatToFloat16(INFINITY), 0x7BFF);
    EXPECT_EQ(aclFloatToFloat16(-INFINITY), 0xFBFF);
    EXPECT_EQ(aclFloatToFloat16(NAN), 0x7BFF);
}

}  // namespace
