#include <deque>
#include <filesystem>
#include <future>

#include "tests/runtime/device.h"

namespace {

// Holds up a stream until the test lets it go.
class Gate {
public:
    explicit Gate(aclrtStream stream) {
        EXPECT_OK(aclrtLaunchHostFunc(stream, [](void* gate) { static_cast<Gate*>(gate)->opened_.wait(); }, this));
    }
    void open() { opener_.set_value(); }

private:
    std::promise<void> opener_;
    std::future<void> opened_ = opener_.get_future();
};

using Stream = OnDevice;

TEST_F(Stream, RunsBehindTheHost) {
    Gate gate(stream);
    aclrtStreamStatus status = ACL_STREAM_STATUS_RESERVED;
    EXPECT_OK(aclrtStreamQuery(stream, &status));
    EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, 5), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    gate.open();
    EXPECT_OK(aclrtSynchronizeStream(stream));
    EXPECT_OK(aclrtStreamQuery(stream, &status));
    EXPECT_EQ(status, ACL_STREAM_STATUS_COMPLETE);
}

TEST_F(Stream, WaitsForAnotherThroughAnEvent) {
    auto* const first = zeros<uint8_t>(4);
    auto* const second = zeros<uint8_t>(4);
    aclrtStream producer = nullptr;
    aclrtEvent filled = nullptr;
    EXPECT_OK(aclrtCreateStream(&producer));
    EXPECT_OK(aclrtCreateEvent(&filled));
    Gate gate(producer);
    EXPECT_OK(aclrtMemsetAsync(first, 4, 7, 4, producer));
    EXPECT_OK(aclrtRecordEvent(filled, producer));
    EXPECT_OK(aclrtStreamWaitEvent(stream, filled));
    EXPECT_OK(aclrtMemcpyAsync(second, 4, first, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    EXPECT_EQ(aclrtSynchronizeEventWithTimeout(filled, 5), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, 5), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    gate.open();
    EXPECT_THAT(download(second, 4), testing::Each(7));
    EXPECT_OK(aclrtDestroyEvent(filled));
    EXPECT_OK(aclrtDestroyStream(producer));
}

TEST_F(Stream, RunsWhileManyOthersAreHeldUp) {
    std::vector<aclrtStream> held(40);
    std::deque<Gate> gates;
    for (aclrtStream& other : held) {
        EXPECT_OK(aclrtCreateStream(&other));
        gates.emplace_back(other);
    }
    std::promise<void> ran;
    EXPECT_OK(aclrtLaunchHostFunc(stream, [](void* it) { static_cast<std::promise<void>*>(it)->set_value(); }, &ran));
    ran.get_future().wait();
    EXPECT_OK(aclrtSynchronizeStream(stream));
    for (Gate& gate : gates) gate.open();
    for (aclrtStream other : held) EXPECT_OK(aclrtDestroyStream(other));
}

TEST_F(Stream, AThousandThatWaitForEachOtherShareAFewThreads) {
    constexpr size_t kStreams = 1000;
    std::vector<uint8_t> values(kStreams + 1);
    values[0] = 7;
    uint8_t* const cells = upload(values);
    const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
    const auto threads_before = threads();
    aclrtEvent passed = nullptr;
    EXPECT_OK(aclrtCreateEvent(&passed));
    Gate gate(stream);
    EXPECT_OK(aclrtRecordEvent(passed, stream));
    std::vector<aclrtStream> chain(kStreams);
    for (size_t link = 0; link < kStreams; ++link) {
        EXPECT_OK(aclrtCreateStream(&chain[link]));
        EXPECT_OK(aclrtStreamWaitEvent(chain[link], passed));
        EXPECT_OK(aclrtMemcpyAsync(cells + link + 1, 1, cells + link, 1, ACL_MEMCPY_DEVICE_TO_DEVICE, chain[link]));
        EXPECT_OK(aclrtRecordEvent(passed, chain[link]));
    }
    gate.open();
    // With a timeout, the host runs none of the tasks itself.
    EXPECT_OK(aclrtSynchronizeEventWithTimeout(passed, 1000));
    EXPECT_LT(threads() - threads_before, 20);
    EXPECT_THAT(download(cells, kStreams + 1), testing::Each(7));
    for (aclrtStream other : chain) EXPECT_OK(aclrtDestroyStream(other));
    EXPECT_OK(aclrtDestroyEvent(passed));
}

TEST_F(Stream, ElapsedTimeNeedsTwoCompleteEvents) {
    aclrtEvent start = nullptr;
    aclrtEvent end = nullptr;
    float milliseconds = 0;
    EXPECT_OK(aclrtCreateEvent(&start));
    EXPECT_OK(aclrtCreateEvent(&end));
    EXPECT_OK(aclrtRecordEvent(start, stream));
    EXPECT_OK(aclrtSynchronizeEvent(start));
    EXPECT_EQ(aclrtEventElapsedTime(&milliseconds, start, end), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID);
    Gate gate(stream);
    EXPECT_OK(aclrtRecordEvent(end, stream));
    EXPECT_EQ(aclrtEventElapsedTime(&milliseconds, start, end), ACL_ERROR_RT_EVENT_NOT_COMPLETE);
    gate.open();
    EXPECT_OK(aclrtSynchronizeEvent(end));
    EXPECT_OK(aclrtEventElapsedTime(&milliseconds, start, end));
    EXPECT_OK(aclrtDestroyEvent(end));
    EXPECT_EQ(aclrtSynchronizeEvent(end), ACL_ERROR_RT_INVALID_HANDLE);
}

}  // namespace
