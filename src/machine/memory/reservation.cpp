#include "machine/memory/reservation.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace toprope::machine {
namespace {

constexpr size_t kHugePage = size_t{2} << 20U;
constexpr size_t kMostOwnMappings = 8192;  // each takes three of the system's
constexpr size_t kSharedBytes = size_t{256} << 20U;
// Assumed: the chip faults only beyond the page that holds an allocation's last byte.
constexpr size_t kChipsPage = 4096;
constexpr size_t kShareAlignment = 512;
constexpr size_t kWidestGap = size_t{64} << 10U;

std::atomic<size_t> own_mappings{0};

std::unique_ptr<GuardedMapping> map_in(uintptr_t region, size_t bytes, size_t guard_bytes) {
    static std::atomic<uintptr_t> used{0};
    const uintptr_t offset = used.fetch_add(round_up(bytes, kHugePage) + 2 * guard_bytes) % (kRegionBytes / 2);
    return std::make_unique<GuardedMapping>(bytes, guard_bytes, region + offset + guard_bytes);
}

}  // namespace

// Handed out from the bottom up, and never again. Each page goes back to the system with its last user.
struct Reservation::SharedMapping {
    explicit SharedMapping(uintptr_t region)
        : mapping(map_in(region, kSharedBytes, kHugePage)), users(kSharedBytes / page_bytes()) {}

    template <class Visit>
    void for_each_page(const Reservation& share, const Visit& visit) {
        const auto begin = static_cast<size_t>(share.reserved_begin_ - mapping->begin());
        for (size_t page = begin / page_bytes(); page * page_bytes() < begin + share.reserved_bytes_; ++page)
            visit(page);
    }

    static std::mutex& mutex() {
        static auto* const instance = new std::mutex;
        return *instance;
    }

    std::unique_ptr<GuardedMapping> mapping;
    std::vector<uint16_t> users;
    size_t used_bytes = 0;
};

Reservation::Reservation(size_t bytes, uintptr_t region) {
    if (bytes > kRegionBytes / 4) throw std::bad_alloc();
    if (own_mappings < kMostOwnMappings || bytes > kSharedBytes / 4)
        take_own_mapping(bytes, region);
    else
        take_share(bytes, region);
}

Reservation::~Reservation() {
    if (own_)
        --own_mappings;
    else
        decommit();
}

void Reservation::take_own_mapping(size_t bytes, uintptr_t region) {
    bytes_ = round_up(bytes, kChipsPage);
    const size_t guard_bytes = round_up(std::min(bytes, size_t{1} << 30U), kHugePage);
    own_ = map_in(region, bytes_, guard_bytes);
    ++own_mappings;
    if (bytes >= kHugePage) madvise(own_->begin(), own_->size(), MADV_HUGEPAGE);
    data_ = own_->end() - bytes_;  // against the upper guard, where overruns go
    reserved_begin_ = own_->reserved_begin();
    reserved_bytes_ = own_->size() + 2 * guard_bytes;
}

void Reservation::take_share(size_t bytes, uintptr_t region) {
    static auto* const open = new std::map<uintptr_t, std::shared_ptr<SharedMapping>>;
    bytes_ = round_up(bytes, kShareAlignment);
    const size_t gap = std::min(bytes_, kWidestGap);
    reserved_bytes_ = bytes_ + 2 * gap;
    const std::scoped_lock lock(SharedMapping::mutex());
    std::shared_ptr<SharedMapping>& current = (*open)[region];
    if (!current || reserved_bytes_ > kSharedBytes - current->used_bytes)
        current = std::make_shared<SharedMapping>(region);
    shared_ = current;
    data_ = shared_->mapping->begin() + shared_->used_bytes + gap;
    reserved_begin_ = data_ - gap;
    shared_->used_bytes += reserved_bytes_;
    shared_->for_each_page(*this, [&](size_t page) { ++shared_->users[page]; });
}

void Reservation::decommit() {
    if (!std::exchange(is_committed_, false)) return;
    if (own_) return own_->decommit();
    const std::scoped_lock lock(SharedMapping::mutex());
    size_t first = SIZE_MAX;
    size_t end = 0;
    shared_->for_each_page(*this, [&](size_t page) {
        if (--shared_->users[page] != 0) return;
        first = std::min(first, page);
        end = page + 1;
    });
    if (first < end)
        madvise(shared_->mapping->begin() + first * page_bytes(), (end - first) * page_bytes(), MADV_DONTNEED);
}

}  // namespace toprope::machine
