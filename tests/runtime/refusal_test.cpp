// What the runtime's reference says that it refuses.
#include <thread>

#include "tests/runtime/device.h"

namespace {

using Refused = OnDevice;
using testing::HasSubstr;

TEST_F(Refused, ATaskForAStreamOfAnotherContext) {
    auto* const buffer = zeros<uint8_t>(4);
    std::thread([&] { EXPECT_EQ(aclrtMemsetAsync(buffer, 4, 1, 4, stream), ACL_ERROR_RT_CONTEXT_NULL); }).join();
    aclrtContext other = nullptr;
    EXPECT_OK(aclrtCreateContext(&other, 0));
    EXPECT_EQ(aclrtMemsetAsync(buffer, 4, 1, 4, stream), ACL_ERROR_RT_STREAM_CONTEXT);
    EXPECT_EQ(aclrtDestroyStream(stream), ACL_ERROR_RT_STREAM_CONTEXT);
    EXPECT_THAT(recent_error(), HasSubstr("aclrtSetCurrentContext"));
    EXPECT_OK(aclrtDestroyContext(other));
    EXPECT_THAT(download(buffer, 4), testing::Each(0));
}

TEST_F(Refused, MoreStreamsThanTheChipHas) {
    std::vector<aclrtStream> others(1984 - 2);  // the fixture's, and the default one
    for (aclrtStream& other : others) ASSERT_EQ(aclrtCreateStream(&other), ACL_SUCCESS);
    aclrtStream extra = nullptr;
    aclrtContext context = nullptr;
    EXPECT_EQ(aclrtCreateStream(&extra), ACL_ERROR_RT_NO_STREAM_RESOURCE);
    EXPECT_EQ(aclrtCreateContext(&context, 0), ACL_ERROR_RT_NO_STREAM_RESOURCE);
    EXPECT_OK(aclrtDestroyStream(others.back()));
    EXPECT_OK(aclrtCreateStream(&extra));
}

TEST_F(Refused, MoreEventsThanTheChipHas) {
    std::vector<aclrtEvent> events(65536);
    for (aclrtEvent& event : events) ASSERT_EQ(aclrtCreateEventWithFlag(&event, ACL_EVENT_SYNC), ACL_SUCCESS);
    EXPECT_EQ(aclrtCreateEventWithFlag(&events[0], ACL_EVENT_SYNC), ACL_ERROR_RT_NO_EVENT_RESOURCE);
    EXPECT_OK(aclrtCreateEventExWithFlag(&events.emplace_back(), ACL_EVENT_SYNC));
    EXPECT_OK(aclrtDestroyEvent(events[0]));
    EXPECT_OK(aclrtCreateEventWithFlag(&events[0], ACL_EVENT_SYNC));
    for (aclrtEvent event : events) ASSERT_EQ(aclrtDestroyEvent(event), ACL_SUCCESS);
}

TEST_F(Refused, AnEventOfTheWrongKind) {
    aclrtEvent extended = nullptr;
    aclrtEvent timer = nullptr;
    aclrtEventStatus status{};
    EXPECT_EQ(aclrtCreateEventWithFlag(&timer, 0x100), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_OK(aclrtCreateEventExWithFlag(&extended, ACL_EVENT_SYNC));
    EXPECT_OK(aclrtCreateEventWithFlag(&timer, ACL_EVENT_TIME_LINE));
    EXPECT_EQ(aclrtResetEvent(extended, stream), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_EQ(aclrtQueryEvent(extended, &status), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_OK(aclrtStreamWaitEvent(stream, extended));
    EXPECT_EQ(aclrtResetEvent(timer, stream), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_EQ(aclrtStreamWaitEvent(stream, timer), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_OK(aclrtQueryEvent(timer, &status));
    for (aclrtEvent event : {extended, timer}) EXPECT_OK(aclrtDestroyEvent(event));
}

TEST_F(Refused, SettingsOutOfRange) {
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, 0), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_OK(aclrtSetStreamFailureMode(stream, ACL_STOP_ON_FAILURE));
    EXPECT_EQ(aclrtSetStreamFailureMode(stream, ACL_CONTINUE_ON_FAILURE), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    void* cached = nullptr;
    EXPECT_EQ(aclrtMallocCached(&cached, 4, ACL_MEM_MALLOC_HUGE_FIRST_P2P), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

TEST_F(Refused, APlaneOfTheWrongKindOrSize) {
    constexpr size_t kWidest = 5'000'000;
    constexpr aclrtMemcpyKind kWithin = ACL_MEMCPY_DEVICE_TO_DEVICE;
    auto* const from = zeros<uint8_t>(kWidest + 1);
    auto* const to = zeros<uint8_t>(kWidest + 1);
    EXPECT_EQ(aclrtMemcpy2d(to, 4, from, 4, 2, 2, kWithin), ACL_ERROR_INVALID_PARAM);
    EXPECT_OK(aclrtMemcpy2dAsync(to, kWidest, from, kWidest, kWidest, 1, kWithin, stream));
    EXPECT_EQ(aclrtMemcpy2dAsync(to, kWidest + 1, from, kWidest + 1, kWidest + 1, 1, kWithin, stream),
              ACL_ERROR_INVALID_PARAM);
}

TEST_F(Refused, AHostFunctionThatWaitsForItself) {
    struct Call {
        aclrtStream stream;
        aclError status = ACL_SUCCESS;
    } call{stream};
    const auto wait = [](void* given) {
        auto& own = *static_cast<Call*>(given);
        own.status = aclrtSynchronizeStream(own.stream);
    };
    EXPECT_OK(aclrtLaunchHostFunc(stream, wait, &call));
    EXPECT_OK(aclrtSynchronizeStream(stream));
    EXPECT_EQ(call.status, ACL_ERROR_RT_PARAM_INVALID);
}

TEST_F(Refused, AWaitForTheDeviceInACapture) {
    aclmdlRI model = nullptr;
    EXPECT_OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    EXPECT_EQ(aclrtSynchronizeDevice(), ACL_ERROR_RT_STREAM_CAPTURED);
    EXPECT_OK(aclmdlRICaptureEnd(stream, &model));
    EXPECT_OK(aclrtSynchronizeDevice());
    EXPECT_OK(aclmdlRIDestroy(model));
}

TEST(Reset, IsRefusedOnceTheDeviceIsReleased) {
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtResetDeviceForce(0));
    EXPECT_EQ(aclrtResetDevice(0), ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT_THAT(recent_error(), HasSubstr("reset already"));
}

}  // namespace
