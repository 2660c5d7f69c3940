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

struct KernelTable {
    const KeyedKernel* kernels;
    const char* (*refusal)(uint64_t key);  // why the chip would have no kernel for the key, or null
};

// The keys that TILING_KEY_IS names, listed as the library loads, so that a key may be any constant.
struct NamedKey {
    static inline const NamedKey* first = nullptr;

    explicit NamedKey(uint64_t value) : key(value), next(first) { first = this; }

    static bool exists(uint64_t value) {
        const NamedKey* one = first;
        while (one != nullptr && one->key != value) one = one->next;
        return one != nullptr;
    }

    uint64_t key;
    const NamedKey* next;
};

template <uint64_t kKey>
inline const NamedKey kNamedKey(kKey);

template <auto kKey>
constexpr uint64_t toprope_named_key() {
    static_cast<void>(&kNamedKey<static_cast<uint64_t>(kKey)>);
    return static_cast<uint64_t>(kKey);
}

// What TILING_KEY_VAR stands for in a library that serves every key.
TOPROPE_INLINE uint64_t toprope_running_key(TOPROPE_SITE) { return abi::tiling_key(site); }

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
