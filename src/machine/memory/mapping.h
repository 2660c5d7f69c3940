// Memory with inaccessible pages on both sides, so that a stray pointer faults and corrupts nothing.
#pragma once

#include <cstddef>
#include <cstdint>

namespace toprope::machine {

class GuardedMapping {
public:
    // `near` asks for the usable bytes to start there, and may be ignored. Throws std::bad_alloc.
    GuardedMapping(size_t bytes, size_t guard_bytes, uintptr_t near = 0);
    ~GuardedMapping();
    GuardedMapping(const GuardedMapping&) = delete;
    GuardedMapping& operator=(const GuardedMapping&) = delete;

    char* begin() const { return base_ + guard_bytes_; }
    char* end() const { return begin() + bytes_; }
    size_t size() const { return bytes_; }

    // Guards included.
    char* reserved_begin() const { return base_; }
    bool reserves(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_) < bytes_ + 2 * guard_bytes_;
    }

    // Makes a stretch of the usable bytes a guard too.
    void guard(size_t begin, size_t end) const;
    // Gives the memory back and keeps the addresses, which fault from now on.
    void decommit() const;

private:
    size_t bytes_;
    size_t guard_bytes_;
    char* base_;
};

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

size_t page_bytes();
bool is_mapped(const void* address);

}  // namespace toprope::machine
