// How a kernel library offers its kernels. The builder appends `toprope_kernel_table` to the kernel's source.
#pragma once

#include "toprope/language/launch.h"

namespace toprope {

// The table ends with one that is all zeros.
struct KeyedKernel {
    uint64_t key;
    bool takes_any_key;
    abi::KernelEntry entry;
};

// Tells the kernel of an operator such as Abs from the C library's function of that name.
template <class... Parameters>
constexpr auto as_kernel(void (*kernel)(Parameters...)) {
    return kernel;
}

// A template key's type of kernel is declared first, and so overrides the kernel's own.
template <auto kKernel, uint8_t kCubeCores, uint8_t kVectorCores, class... Parameters>
abi::KernelEntry operator_entry(const char* name, void (* /*signature*/)(Parameters...)) {
    static void (*const kStart)(Parameters...) = [](Parameters... arguments) {
        if (kCubeCores + kVectorCores != 0) abi::set_kernel_shape({kCubeCores, kVectorCores}, Site());
        kKernel(arguments...);
    };
    return entry_of(name, kStart);
}

}  // namespace toprope
