// What the test programs share: a device with two filled buffers, and short ways to name tensors.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTile = 128;
constexpr uint32_t kTileBytes = kTile * sizeof(float);
constexpr uint32_t kLength = 32 * kTile;
constexpr uint32_t kBytes = kLength * sizeof(float);

inline void Must(aclError status) {
    if (status == ACL_SUCCESS) return;
    std::fprintf(stderr, "%s\n", aclGetRecentErrMsg());
    std::exit(1);
}

struct Host {
    Host() {
        Must(aclInit(nullptr));
        Must(aclrtSetDevice(0));
        Must(aclrtCreateStream(&stream));
        input = Filled();
        output = Filled();
    }

    static float* Unwritten(size_t bytes = kBytes) {
        void* buffer = nullptr;
        Must(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        return static_cast<float*>(buffer);
    }

    static float* Filled() {
        std::vector<float> values(kLength);
        for (uint32_t i = 0; i < kLength; ++i) values[i] = static_cast<float>(i + 1);
        float* buffer = Unwritten();
        Must(aclrtMemcpy(buffer, kBytes, values.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return buffer;
    }

    void Finish() {
        Must(aclrtSynchronizeStream(stream));
        Must(aclrtMemcpy(results.data(), kBytes, output, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));
    }

    aclrtStream stream = nullptr;
    float* input = nullptr;
    float* output = nullptr;
    std::vector<float> results = std::vector<float>(kLength);
};

__aicore__ inline GlobalTensor<float> Global(__gm__ float* address) {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

// The tile with this index in UB.
__aicore__ inline LocalTensor<float> Tile(uint32_t index) { return {TPosition::VECCALC, index * kTileBytes, kTile}; }

template <HardEvent event>
__aicore__ inline void Order() {
    SetFlag<event>(0);
    WaitFlag<event>(0);
}
