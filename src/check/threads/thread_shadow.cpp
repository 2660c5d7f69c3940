#include "check/threads/thread_shadow.h"

#include <algorithm>
#include <bit>
#include <span>

namespace toprope::check {
namespace {

template <class Visit>
void for_each_lane(uint32_t lanes, Visit&& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<uint32_t>(std::countr_zero(lanes)));
}

}  // namespace

void ThreadOrder::start(uint32_t threads) {
    warps_ = (threads + kLanes - 1) / kLanes;
    now_ = barrier_ = 1;
    whole_warp_ = {};
    some_lanes_.clear();
    tiles_.clear();
    released_.assign(warps_ * kLanes, 0);
    acquired_.assign(warps_ * kLanes, 0);
}

void ThreadOrder::lanes_met(uint32_t warp, uint32_t lanes, bool is_everyone) {
    ++now_;
    const uint32_t first = warp * kLanes;
    uint32_t acquired = 0;
    for_each_lane(lanes, [&](uint32_t lane) { acquired = std::max(acquired, acquired_[first + lane]); });
    for_each_lane(lanes, [&](uint32_t lane) { acquired_[first + lane] = acquired; });
    if (is_everyone) {
        whole_warp_[warp] = now_;
        return;
    }
    some_lanes_.resize(warps_ * kLanes);
    LaneClock joined{};
    for_each_lane(lanes, [&](uint32_t lane) {
        std::ranges::transform(joined, some_lanes_[first + lane], joined.begin(), std::ranges::max);
        joined[lane] = now_;
    });
    for_each_lane(lanes, [&](uint32_t lane) { some_lanes_[first + lane] = joined; });
}

void ThreadOrder::warps_met(uint32_t first, uint32_t end) {
    ++now_;
    const std::span acquired = std::span(acquired_).subspan(first * kLanes, (end - first) * kLanes);
    std::ranges::fill(acquired, std::ranges::max(acquired));
    if (end - first == warps_) {
        barrier_ = now_;
        return;
    }
    tiles_.resize(warps_ * warps_);
    for (uint32_t warp = first; warp < end; ++warp) std::fill_n(&tiles_[warp * warps_ + first], end - first, now_);
}

uint32_t ThreadOrder::met_lane(uint32_t rank, uint32_t lane) const {
    return std::max(whole_warp_[rank / kLanes], some_lanes_.empty() ? 0 : some_lanes_[rank][lane]);
}

// A fence also covers what the thread knows its warp's other lanes to have done.
void ThreadOrder::fenced(uint32_t rank) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        uint32_t& released = released_[rank / kLanes * kLanes + lane];
        released = std::max(released, met_lane(rank, lane));
    }
    released_[rank] = ++now_;
}

// Which flag a thread looked at is not followed: any look after the other's fence will do.
bool ThreadOrder::precedes_by_other_means(const Mark& mark, uint32_t rank) const {
    const uint32_t warp = mark.rank / kLanes;
    if (warp == rank / kLanes && mark.time < met_lane(rank, mark.rank % kLanes)) return true;
    if (!tiles_.empty() && mark.time < tiles_[rank / kLanes * warps_ + warp]) return true;
    return mark.time < released_[mark.rank] && mark.time < acquired_[rank];
}

void ThreadShadow::Page::split_for(uint32_t offset, uint32_t bytes) {
    const auto wanted = static_cast<uint32_t>(std::countr_zero(offset | bytes));
    const uint32_t steps = shift - wanted;
    cells.resize(kPageBytes >> wanted);
    for (size_t index = cells.size(); index-- > 0;) cells[index] = cells[index >> steps];
    first_cell <<= steps;
    end_cell <<= steps;
    shift = wanted;
}

ThreadShadow::Page& ThreadShadow::add(char* base, uint32_t access_bytes) {
    if (size() == pages_.size()) pages_.emplace_back();
    Page& page = pages_[size()];
    by_base_.emplace(base, &page);
    page.base = base;
    page.shift = static_cast<uint32_t>(std::countr_zero(access_bytes | 16U));
    page.cells.resize(kPageBytes >> page.shift);
    page.first_cell = kPageBytes >> page.shift;
    page.end_cell = 0;
    return page;
}

std::vector<const ThreadShadow::Page*> ThreadShadow::sorted() const {
    std::vector<const Page*> pages(size());
    for (size_t index = 0; index < size(); ++index) pages[index] = &pages_[index];
    std::ranges::sort(pages, {}, &Page::base);
    return pages;
}

void ThreadShadow::clear() {
    for (size_t index = 0; index < size(); ++index) {
        Page& page = pages_[index];
        for (uint32_t cell = page.first_cell; cell < page.end_cell; ++cell) page.cells[cell] = {};
        page.base = nullptr;
    }
    by_base_.clear();
}

}  // namespace toprope::check
