#include "check/races/host_order.h"

#include <fmt/format.h>

#include "check/definedness/global_shadow.h"
#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

// A stream that is never synchronised must not grow the checker without end.
constexpr size_t kMostRememberedUses = 64;

bool join(StreamClock& into, const StreamClock& other) {
    bool changed = false;
    for (const auto& [stream, ticket] : other) {
        uint64_t& known = into[stream];
        changed |= ticket > known;
        known = std::max(known, ticket);
    }
    return changed;
}

std::optional<Interval> overlap_of(const std::vector<Run>& some, const std::vector<Run>& others) {
    for (const Run& one : some) {
        for (const Run& other : others) {
            if (!one.span().overlaps(other.span())) continue;
            if (const auto overlap = one.count > other.count ? one.overlap(other) : other.overlap(one)) return overlap;
        }
    }
    return std::nullopt;
}

void report_race(const machine::Allocation& allocation, const StreamUse* lead, const StreamUse* other, bool frees) {
    // Of two streams either may have run first, so the order of the two places decides.
    if (lead->stream != nullptr && lead->where.place() < other->where.place()) std::swap(lead, other);
    std::optional<Interval> bytes = overlap_of(lead->reads, other->writes);
    const bool lead_writes = !bytes;
    if (!bytes) bytes = overlap_of(lead->writes, other->writes);
    const bool other_writes = bytes.has_value();
    if (!bytes) bytes = overlap_of(lead->writes, other->reads);
    if (!bytes) return;

    const bool is_direct = lead->stream == nullptr;
    const std::string what =
        frees ? fmt::format("frees a {}-byte buffer", allocation.bytes)
              : fmt::format("{} {}", lead_writes ? "writes" : "reads",
                            machine::describe_global(allocation, allocation.data + bytes->begin, bytes->size()));
    Finding finding{Kind::HostMisuse, lead->where.place(),
                    fmt::format("{} {} while {}{} may still be {} it", lead->name, what, other->name,
                                is_direct ? "" : ", on another stream,", other_writes ? "writing" : "reading"),
                    is_direct
                        ? fmt::format("{} does not wait for streams: call aclrtSynchronizeStream first", lead->name)
                        : "order the two streams with aclrtRecordEvent and aclrtStreamWaitEvent"};
    finding.notes.push_back({other->where.place(), fmt::format("{} was put on its stream here", other->name)});
    if (finding.place.file.empty()) finding.place = finding.notes.front().place;
    machine::report(finding);
}

}  // namespace

StreamClock HostOrder::known_by(const void* stream, uint64_t ticket) const {
    StreamClock clock;
    if (const auto timeline = streams_.find(stream); timeline != streams_.end()) {
        const auto& known_from = timeline->second.known_from;
        if (const auto next = known_from.upper_bound(ticket); next != known_from.begin())
            clock = std::prev(next)->second;
        clock[stream] = std::max(clock[stream], ticket);
    }
    return clock;
}

void HostOrder::learn(const void* stream, uint64_t from_ticket, const StreamClock& more) {
    auto& known_from = streams_[stream].known_from;
    StreamClock clock = known_from.empty() ? StreamClock{} : known_from.rbegin()->second;
    if (join(clock, more)) known_from[from_ticket] = std::move(clock);
}

bool HostOrder::has_finished(const StreamClock& clock, const void* stream, uint64_t ticket) const {
    const auto known = clock.find(stream);
    return !streams_.contains(stream) || (known != clock.end() && known->second >= ticket);
}

void HostOrder::submitted(const void* stream, uint64_t ticket) {
    const std::scoped_lock lock(mutex_);
    learn(stream, ticket, host_);
    streams_[stream].last_ticket = ticket;
}

void HostOrder::stream_waits(const void* stream, const void* other, uint64_t other_ticket) {
    const std::scoped_lock lock(mutex_);
    learn(stream, streams_[stream].last_ticket + 1, known_by(other, other_ticket));
}

void HostOrder::host_synchronised(const void* stream, uint64_t ticket) {
    const std::scoped_lock lock(mutex_);
    join(host_, known_by(stream, ticket));
    std::erase_if(
        pinned_, [&](const PinnedUse& use) { return has_finished(host_, use.operation.stream, use.operation.ticket); });
    has_pinned_ = !pinned_.empty();
    if (std::ranges::all_of(
            streams_, [&](const auto& entry) { return has_finished(host_, entry.first, entry.second.last_ticket); })) {
        ++era_;
        streams_.clear();
        host_.clear();
    }
}

void HostOrder::use(machine::Allocation& allocation, StreamUse use, bool frees) {
    const std::scoped_lock lock(mutex_);
    std::vector<StreamUse>& uses = GlobalShadow::of(allocation).uses;
    std::erase_if(uses, [&](const StreamUse& earlier) { return earlier.era != era_; });
    const StreamClock known = use.stream == nullptr ? host_ : known_by(use.stream, use.ticket);
    for (const StreamUse& earlier : uses) {
        if (!has_finished(known, earlier.stream, earlier.ticket)) report_race(allocation, &use, &earlier, frees);
    }
    if (use.stream == nullptr) return;  // it is over before anything else is submitted
    if (uses.size() == kMostRememberedUses) uses.erase(uses.begin());
    use.era = era_;
    uses.push_back(std::move(use));
}

void HostOrder::pinned_in_flight(const machine::HostOperation& operation, const char* data, size_t bytes,
                                 bool written) {
    const std::scoped_lock lock(mutex_);
    if (has_finished(host_, operation.stream, operation.ticket)) return;
    if (pinned_.size() == kMostRememberedUses) pinned_.erase(pinned_.begin());
    const auto begin = reinterpret_cast<uintptr_t>(data);
    pinned_.push_back({operation, {begin, begin + bytes}, written});
    has_pinned_ = true;
}

void HostOrder::pinned_access(const char* data, size_t bytes, bool writes, const void* return_address) {
    const std::scoped_lock lock(mutex_);
    const auto begin = reinterpret_cast<uintptr_t>(data);
    const auto found = std::ranges::find_if(pinned_, [&](const PinnedUse& use) {
        return (writes || use.written) && use.addresses.overlaps({begin, begin + bytes});
    });
    if (found == pinned_.end()) return;
    machine::report(
        Finding{Kind::HostMisuse, machine::place_of_call(return_address),
                fmt::format("the host {} a pinned buffer while {} may still be {} it", writes ? "writes" : "reads",
                            found->operation.name, found->written ? "writing" : "reading"),
                "call aclrtSynchronizeStream before you touch the buffer"}
            .with_note(machine::place_of_call(found->operation.caller), "the copy was put on its stream here"));
    pinned_.erase(found);  // once is enough for a loop over the buffer
}

}  // namespace toprope::check
