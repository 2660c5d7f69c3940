// One NPU: its chip, its memory, and the mode that its next streams start in.
#pragma once

#include <atomic>

#include "base/chip.h"
#include "machine/memory/global_memory.h"

namespace toprope::machine {

class Device {
public:
    Device(uint32_t number, const Chip& its_chip);

    // Throws OutOfMemory. `release` gives the bytes back.
    AllocationPtr allocate(size_t bytes, MemoryKind kind, const void* caller);
    // For memory that is no allocation. The first throws OutOfMemory.
    void take(uint64_t bytes);
    void give_back(uint64_t bytes) { bytes_in_use_ -= bytes; }
    uint64_t bytes_in_use() const { return bytes_in_use_; }
    // Under a seed, the next allocations get the garbage that the first ones did.
    void restart_garbage() { allocations_ = 0; }

    const uint32_t id;
    const Chip& chip;
    std::atomic<bool> saturates;

private:
    std::atomic<uint64_t> bytes_in_use_{0};
    std::atomic<uint64_t> allocations_{0};
};

// Below Settings::devices.
Device& device(uint32_t id);

// Frees the memory of a device, or the host's pinned memory. A second call does nothing.
void release(const AllocationPtr& allocation, const void* caller);

}  // namespace toprope::machine
