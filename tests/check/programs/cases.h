// `PROGRAM CASE faulty` runs a case with its bug, and `PROGRAM CASE` runs its corrected twin.
//
// Comments after code list all that the faulty case must report, each at its line and with a part of its text:
// `error KIND: TEXT`, `warning KIND: TEXT`, `note: TEXT`, and `manual KIND: TEXT` for an error that needs
// --cce-auto-sync=off.
#pragma once

#include <map>

#include "host.h"

using Case = void (*)(Host& host, bool faulty);

inline std::map<std::string, Case>& Cases() {
    static std::map<std::string, Case> cases;
    return cases;
}

#define HOST_CASE(name)                              \
    void name(Host& host, bool faulty);              \
    const Case name##_entry = Cases()[#name] = name; \
    void name([[maybe_unused]] Host& host, [[maybe_unused]] bool faulty)

// The body runs on each core. `input` and `output` are filled, `fresh` is not, and the host reads `output` at the end.
#define KERNEL_CASE(name, blocks) CASE_ON(__vector__, name, blocks)
#define MIXED_CASE(name, blocks) CASE_ON(__mix__(1, 2), name, blocks)
#define CUBE_CASE(name, blocks) CASE_ON(__cube__, name, blocks)
#define CASE_ON(cores, name, blocks)                                                                                   \
    __aicore__ void name##_body(GlobalTensor<float> input, GlobalTensor<float> output, GlobalTensor<float> fresh,      \
                                bool faulty);                                                                          \
    __global__ cores void name##_kernel(__gm__ float* input, __gm__ float* output, __gm__ float* fresh, bool faulty) { \
        name##_body(Global(input), Global(output), Global(fresh), faulty);                                             \
    }                                                                                                                  \
    HOST_CASE(name) {                                                                                                  \
        name##_kernel<<<blocks, nullptr, host.stream>>>(host.input, host.output, Host::Unwritten(), faulty);           \
    }                                                                                                                  \
    __aicore__ void name##_body([[maybe_unused]] GlobalTensor<float> input,                                            \
                                [[maybe_unused]] GlobalTensor<float> output,                                           \
                                [[maybe_unused]] GlobalTensor<float> fresh, [[maybe_unused]] bool faulty)

__aicore__ inline __ubuf__ float* Pointer(const LocalTensor<float>& tensor) {
    return reinterpret_cast<__ubuf__ float*>(tensor.GetPhyAddr());
}

__aicore__ inline __gm__ float* Pointer(const GlobalTensor<float>& tensor) {
    return const_cast<__gm__ float*>(tensor.GetPhyAddr());
}

// A tile of defined values, which every pipe may use at once.
__aicore__ inline LocalTensor<float> Ready(uint32_t index, float value = 1.0F) {
    Duplicate(Tile(index), value, kTile);
    PipeBarrier<PIPE_ALL>();
    return Tile(index);
}

inline int RunCase(int argc, char** argv) {
    if (argc < 2) return 2;
    Host host;
    Cases().at(argv[1])(host, argc > 2);
    host.Finish();
    std::puts("finished");
    return 0;
}
