// The addresses of one allocation, with unused ones on both sides, so that an overrun is known for what it is.
#pragma once

#include <memory>

#include "machine/memory/mapping.h"

namespace toprope::machine {

// Addresses are asked for here, pinned below device, so that one comparison sets most pointers aside.
inline constexpr uintptr_t kPinnedRegion = uintptr_t{0x20} << 40U;
inline constexpr uintptr_t kDeviceRegion = uintptr_t{0x28} << 40U;
inline constexpr uintptr_t kRegionBytes = uintptr_t{0x8} << 40U;

// The first few thousand have a mapping each, whose guard pages stop a stray pointer even in an unchecked run. The
// system allows a process only some 65,000 mappings, so further ones share.
class Reservation {
public:
    // The bytes start as zeros. Throws std::bad_alloc.
    Reservation(size_t bytes, uintptr_t region);
    ~Reservation();
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

    char* data() const { return data_; }
    // At least as many as were asked for.
    size_t size() const { return bytes_; }

    // The unused addresses included.
    const char* reserved_begin() const { return reserved_begin_; }
    bool reserves(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(reserved_begin_) < reserved_bytes_;
    }

    // Gives the memory back, and keeps the addresses.
    void decommit();

private:
    struct SharedMapping;

    void take_own_mapping(size_t bytes, uintptr_t region);
    void take_share(size_t bytes, uintptr_t region);

    std::unique_ptr<GuardedMapping> own_;
    std::shared_ptr<SharedMapping> shared_;
    char* data_ = nullptr;
    size_t bytes_ = 0;
    const char* reserved_begin_ = nullptr;
    size_t reserved_bytes_ = 0;
    bool is_committed_ = true;
};

}  // namespace toprope::machine
