#include "check/constraints/queue_limits.h"

#include <fmt/format.h>

namespace toprope::check {
namespace {

using machine::Buffer;

// Assumed: positions with one memory and one pair of pipes count as one, as they draw on the same event ids.
bool share_position(const Buffer& a, const Buffer& b) {
    return a.producer == b.producer && a.consumer == b.consumer &&
           machine::space_at(a.begin) == machine::space_at(b.begin);
}

}  // namespace

void QueueLimits::find_crowded(const machine::Core& core) {
    std::array<std::array<uint32_t, abi::kPipeCount>, abi::kPipeCount> counts{};
    const auto count_of = [&](const Buffer* buffer) -> uint32_t& {
        return counts[static_cast<size_t>(buffer->producer)][static_cast<size_t>(buffer->consumer)];
    };
    crowded_.clear();
    for (const Buffer& buffer : core.local.buffers) {
        if (buffer.retired || buffer.state == Buffer::State::Plain) continue;
        crowded_.push_back(&buffer);
        ++count_of(&buffer);
    }
    std::erase_if(crowded_, [&](const Buffer* buffer) { return count_of(buffer) <= core.architecture->event_ids; });
}

void QueueLimits::count_in_use(const machine::Core& core, const Buffer& allocated, Findings& findings) {
    if (std::exchange(is_stale_, false)) find_crowded(core);
    const auto in_use = std::ranges::count_if(crowded_, [&](const Buffer* buffer) {
        return !buffer->retired && buffer->state != Buffer::State::Free && share_position(*buffer, allocated);
    });
    const uint32_t most = core.architecture->event_ids;
    if (std::cmp_less_equal(in_use, most)) return;
    const auto describe = [&] {
        return Finding{Kind::QueueMisuse, machine::place_of(allocated.changed),
                       fmt::format("AllocTensor makes {} tensors in use from the queues of one position; more than {} "
                                   "can hang the core",
                                   in_use, most),
                       "cut several tensors from one queue's buffer, or free some first"};
    };
    // A queue that stays within one pipe has no flags to run out of.
    findings.add(Kind::QueueMisuse, Where(allocated.changed), {}, describe,
                 allocated.producer == allocated.consumer ? Severity::Warning : Severity::Error);
}

}  // namespace toprope::check
