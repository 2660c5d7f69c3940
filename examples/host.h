// The host side that the examples share: a device, buffers on it, and a comparison with the expected result.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"

// Enough cores to share the work, and a length that divides evenly by neither the cores nor the tile.
constexpr uint32_t kBlocks = 8;
constexpr uint32_t kDefaultLength = 100003;

inline void Must(aclError status) {
    if (status == ACL_SUCCESS) return;
    std::fprintf(stderr, "%s\n", aclGetRecentErrMsg());
    std::exit(1);
}

// The program's first argument, if it has one.
inline uint32_t LengthFrom(int argc, char** argv) {
    if (argc < 2) return kDefaultLength;
    char* end = nullptr;
    const long length = std::strtol(argv[1], &end, 10);
    if (*end == '\0' && length >= 1 && length <= INT32_MAX) return static_cast<uint32_t>(length);
    std::fprintf(stderr, "the length is '%s'; it must be a number from 1 to %d\n", argv[1], INT32_MAX);
    std::exit(1);
}

class Device {
public:
    Device() {
        Must(aclInit(nullptr));
        Must(aclrtSetDevice(0));
        Must(aclrtCreateStream(&stream));
    }
    ~Device() {
        for (void* buffer : buffers_) Must(aclrtFree(buffer));
        Must(aclrtDestroyStream(stream));
        Must(aclrtResetDevice(0));
        Must(aclFinalize());
    }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    template <class T>
    T* Allocate(size_t length) {
        Must(aclrtMalloc(&buffers_.emplace_back(), length * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST));
        return static_cast<T*>(buffers_.back());
    }

    template <class T>
    T* Upload(const std::vector<T>& values) {
        const size_t bytes = values.size() * sizeof(T);
        T* buffer = Allocate<T>(values.size());
        Must(aclrtMemcpy(buffer, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return buffer;
    }

    // A launch returns at once, so this first waits for the stream.
    template <class T>
    std::vector<T> Download(const T* buffer, size_t length) const {
        Must(aclrtSynchronizeStream(stream));
        std::vector<T> values(length);
        Must(aclrtMemcpy(values.data(), length * sizeof(T), buffer, length * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST));
        return values;
    }

    aclrtStream stream = nullptr;

private:
    std::vector<void*> buffers_;
};

// Numbers from 1 to 252 that repeat only after many tiles, so that a misplaced one shows.
template <class T>
std::vector<T> Sawtooth(size_t length, size_t step) {
    std::vector<T> values(length);
    for (size_t i = 0; i < length; ++i) values[i] = static_cast<T>(1 + static_cast<double>(i * step % 2011) / 8);
    return values;
}

// Each of these operations is correctly rounded, so its result must equal the exact one, rounded once.
template <class T, class Exact>
int Verify(const char* name, const std::vector<T>& results, Exact exact) {
    for (size_t i = 0; i < results.size(); ++i) {
        const T expected = static_cast<T>(exact(i));
        if (results[i] == expected) continue;
        std::printf("%s: FAIL at element %zu: got %g, expected %g\n", name, i, static_cast<double>(results[i]),
                    static_cast<double>(expected));
        return 1;
    }
    std::printf("%s: PASS, %zu elements on %u cores\n", name, results.size(), kBlocks);
    return 0;
}
