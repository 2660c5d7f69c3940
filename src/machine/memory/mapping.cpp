#include "machine/memory/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace toprope::machine {
namespace {

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

size_t page_bytes() {
    static const auto bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    return bytes;
}

GuardedMapping::GuardedMapping(size_t bytes, size_t guard_bytes, uintptr_t near)
    : bytes_(round_up(bytes, page_bytes())), guard_bytes_(round_up(guard_bytes, page_bytes())) {
    void* const hint = near == 0 ? nullptr : reinterpret_cast<void*>(near - guard_bytes_);
    void* const base = mmap(hint, bytes_ + 2 * guard_bytes_, PROT_NONE, kPrivate, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    base_ = static_cast<char*>(base);
    if (mprotect(begin(), bytes_, PROT_READ | PROT_WRITE) != 0) {
        munmap(base_, bytes_ + 2 * guard_bytes_);
        throw std::bad_alloc();
    }
}

GuardedMapping::~GuardedMapping() { munmap(base_, bytes_ + 2 * guard_bytes_); }

void GuardedMapping::guard(size_t begin, size_t end) const {
    const size_t first = round_up(begin, page_bytes());
    if (mprotect(this->begin() + first, end - first, PROT_NONE) != 0) throw std::bad_alloc();
}

// With the guards, so that the page tables go too, and the later munmap need not interrupt the other CPUs.
void GuardedMapping::decommit() const {
    if (mmap(base_, bytes_ + 2 * guard_bytes_, PROT_NONE, kPrivate | MAP_FIXED, -1, 0) == MAP_FAILED) {
        madvise(begin(), bytes_, MADV_DONTNEED);
    }
}

bool is_mapped(const void* address) {
    const uintptr_t page = reinterpret_cast<uintptr_t>(address) / page_bytes() * page_bytes();
    unsigned char resident = 0;
    return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0;
}

}  // namespace toprope::machine
