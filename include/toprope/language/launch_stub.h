// To a host compiler, the symbol of an `extern "C"` kernel is a function that launches it:
// NAME(blocks, second, stream, arguments...). Published PyTorch extensions declare and call it so.
#pragma once

#include "toprope/language/launch.h"

namespace toprope {

template <auto kKernel, const char* kName>
struct LaunchStub;

template <class... Parameters, void (*kKernel)(Parameters...), const char* kName>
struct LaunchStub<kKernel, kName> {
    static void launch(uint32_t blocks, void* second, void* stream, Parameters... arguments) {
        const auto kernel = kKernel;
        ArgumentPack<Parameters...>::launch(
            LaunchConfig(Site(), kName, blocks, second, stream).called_from(__builtin_return_address(0)), kernel,
            arguments...);
    }

    // What a call of the symbol means. Another source's `<<<>>>` calls it on a core, with the kernel's own arguments.
    static void* target() {
        return abi::on_core() ? reinterpret_cast<void*>(kKernel) : reinterpret_cast<void*>(&launch);
    }
};

}  // namespace toprope
