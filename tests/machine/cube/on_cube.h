// A fixture that runs a lambda as a kernel, and draws seeded numbers.
#pragma once

#include <functional>
#include <random>

#include "kernel_operator.h"
#include "tests/runtime/device.h"

using namespace AscendC;

namespace {

std::function<void()> kernel_body;

__global__ __cube__ void on_cube_core() { kernel_body(); }

}  // namespace

class OnCube : public OnDevice {
protected:
    // Each file has kernels of its own, so it passes them in.
    void run(void (*launch)(aclrtStream), std::function<void()>& slot, std::function<void()> body) {
        slot = std::move(body);
        launch(stream);
        EXPECT_OK(aclrtSynchronizeStream(stream));
    }

    int draw(int least, int most) {
        return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
    }

    template <class T>
    std::vector<T> draw_many(size_t count, int least, int most, float step = 1) {
        std::vector<T> values(count);
        for (T& value : values) value = static_cast<T>(static_cast<float>(draw(least, most)) * step);
        return values;
    }

private:
    std::mt19937 random_{1};  // NOLINT(cert-msc*): the tests are seeded
};

#define ON_CORE(kernel, ...) \
    run([]([[maybe_unused]] aclrtStream queue) { kernel<<<1, nullptr, queue>>>(); }, kernel_body, [&] __VA_ARGS__)
#define ON_CUBE(...) ON_CORE(on_cube_core, __VA_ARGS__)

constexpr int up(int value, int unit) { return (value + unit - 1) / unit * unit; }

template <class T>
GlobalTensor<T> global(void* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(address));
    return tensor;
}

template <class T>
LocalTensor<T> local(TPosition position, uint32_t address = 0, uint32_t bytes = 65536) {
    return {position, address, static_cast<uint32_t>(toprope::elements_in<T>(bytes))};
}

// What a memory holds, seen from outside the machine.
template <class T>
T* inside(const LocalTensor<T>& tensor) {
    return reinterpret_cast<T*>(tensor.ref().data);
}

inline void wait_all() { PipeBarrier<PIPE_ALL>(); }
