// A fixture with a device, a stream and buffers that are freed after the test.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "acl/acl.h"

#define EXPECT_OK(call) EXPECT_EQ(call, ACL_SUCCESS) << recent_error()

inline std::string recent_error() {
    const char* const text = aclGetRecentErrMsg();
    return text == nullptr ? "" : text;
}

class OnDevice : public testing::Test {
protected:
    void SetUp() override {
        // A forked child would have none of the runtime's threads.
        GTEST_FLAG_SET(death_test_style, "threadsafe");
        EXPECT_OK(aclInit(nullptr));
        EXPECT_OK(aclrtSetDevice(0));
        EXPECT_OK(aclrtCreateStream(&stream));
    }

    void TearDown() override {
        EXPECT_OK(aclrtDestroyStream(stream));
        for (void* buffer : buffers_) EXPECT_OK(aclrtFree(buffer));
        EXPECT_OK(aclrtResetDevice(0));
        EXPECT_OK(aclFinalize());
    }

    template <class T>
    T* upload(const std::vector<T>& values) {
        const size_t bytes = values.size() * sizeof(T);
        EXPECT_OK(aclrtMalloc(&buffers_.emplace_back(), bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        EXPECT_OK(aclrtMemcpy(buffers_.back(), bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return static_cast<T*>(buffers_.back());
    }

    template <class T>
    T* zeros(size_t count) {
        return upload(std::vector<T>(count));
    }

    template <class T>
    std::vector<T> download(const T* buffer, size_t count) {
        std::vector<T> values(count);
        EXPECT_OK(aclrtSynchronizeStream(stream));
        EXPECT_OK(aclrtMemcpy(values.data(), count * sizeof(T), buffer, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST));
        return values;
    }

    aclrtStream stream = nullptr;

private:
    std::vector<void*> buffers_;
};
