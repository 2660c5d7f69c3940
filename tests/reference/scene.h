// What the examples in toolkit/share/reference/ have at hand.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <initializer_list>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tests/reference/matmul.h"

using namespace AscendC;

constexpr uint32_t kSlotBytes = 8192;
constexpr uint32_t kGlobalSlotBytes = 1U << 18U;
constexpr uint32_t kGlobalSlots = 8;

// Tensors with different slots lie apart.
template <class T>
__aicore__ inline LocalTensor<T> at(TPosition position, uint32_t slot = 0, uint32_t bytes = kSlotBytes) {
    return {position, slot * kSlotBytes, bytes / static_cast<uint32_t>(sizeof(T))};
}

template <class T>
__aicore__ inline LocalTensor<T> ub(uint32_t slot = 0, uint32_t bytes = kSlotBytes) {
    return at<T>(TPosition::VECCALC, slot, bytes);
}

template <class T>
__aicore__ inline GlobalTensor<T> GlobalSlot(GM_ADDR memory, uint32_t slot) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory + uint64_t{slot} * kGlobalSlotBytes),
                           kGlobalSlotBytes / sizeof(T));
    return tensor;
}

// `memory` is the kernel's parameter, and holds zeros.
#define GM(T, slot) GlobalSlot<T>(memory, slot)

// Each in a process of its own, since a fault ends it.
inline int RunExamples(std::initializer_list<void (*)(GM_ADDR)> launches) {
    for (const auto launch : launches) {
        if (fork() != 0) {
            wait(nullptr);
            continue;
        }
        constexpr size_t kBytes = size_t{kGlobalSlots} * kGlobalSlotBytes;
        void* memory = nullptr;
        aclrtSetDevice(0);
        aclrtMalloc(&memory, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemset(memory, kBytes, 0, kBytes);
        launch(static_cast<GM_ADDR>(memory));
        aclrtSynchronizeDevice();
        break;
    }
    return 0;
}
