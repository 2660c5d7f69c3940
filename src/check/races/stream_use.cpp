#include "check/races/stream_use.h"

#include <algorithm>
#include <bit>

namespace toprope::check {
namespace {

constexpr size_t kMostLatest = 16;
constexpr size_t kMostRecent = 64;

// The cores' shares of a buffer usually join up.
void join_neighbours(std::vector<UsedBytes>& parts) {
    std::ranges::sort(parts, {}, [](const UsedBytes& one) { return std::pair(one.has_gaps(), one); });
    size_t kept = 0;
    for (const UsedBytes& next : parts) {
        UsedBytes* const last = kept == 0 ? nullptr : &parts[kept - 1];
        if (last != nullptr && !next.has_gaps() && next.begin <= last->end)
            *last = UsedBytes::of(Interval{last->begin, std::max(last->end, next.end)});
        else if (last == nullptr || next != *last)
            parts[kept++] = next;
    }
    parts.resize(kept);
}

}  // namespace

std::optional<Interval> UsedBytes::overlap(const UsedBytes& other) const {
    if (other.pitch > pitch) return other.overlap(*this);
    const uint64_t first = other.begin <= begin ? 0 : (other.begin - begin) / pitch;
    // With equal pitches every piece meets the other as the one before it did.
    const uint64_t stop = std::min({end, other.end, pitch == other.pitch ? begin + (first + 3) * pitch : end});
    for (uint64_t at = begin + first * pitch; at < stop; at += pitch) {
        const Interval piece{at, at + bytes};
        if (piece.end <= other.begin) continue;
        const uint64_t last =
            other.begin + (std::min(piece.end, other.end) - 1 - other.begin) / other.pitch * other.pitch;
        if (last + other.bytes > at) return piece.clipped({last, last + other.bytes});
    }
    return std::nullopt;
}

void UseLog::add(const User& user, const Knowledge& known, std::vector<UsedBytes> parts) {
    if (parts.empty()) return;
    std::erase_if(latest_, [&](TaskId task) { return known.covers(task); });
    has_too_many_latest_ |= latest_.size() == kMostLatest;
    if (!has_too_many_latest_) latest_.push_back(user.task);
    if (recent_.size() == kMostRecent) index_recent();
    recent_.push_back({user, std::move(parts)});
}

void UseLog::index_recent() {
    for (auto& [user, parts] : recent_) {
        join_neighbours(parts);
        for (const UsedBytes& part : parts) {
            std::map<uint32_t, User>& users = index_[{std::bit_width(part.end - part.begin), part}];
            // An earlier writer either came before this one or has been reported.
            if (is_of_writes_) users.clear();
            users.insert_or_assign(user.task.stream, user);
        }
    }
    recent_.clear();
}

void UseLog::search(std::span<const UsedBytes> parts, const Knowledge& known, Forgets forgets,
                    FunctionRef<void(const User&, const Interval&)> found) {
    const auto is_known = [&](TaskId task) { return known.covers(task); };
    if (parts.empty() || (!has_too_many_latest_ && std::ranges::all_of(latest_, is_known))) return;
    index_recent();
    for (const UsedBytes& mine : parts) {
        const auto first_of = [&](uint64_t width) {
            return index_.lower_bound({width, {mine.begin - std::min(mine.begin, uint64_t{1} << width), 0, 0, 0}});
        };
        uint64_t width = 0;
        for (auto entry = index_.begin(); entry != index_.end();) {
            const auto& [their_width, theirs] = entry->first;
            if (their_width != width || theirs.begin >= mine.end) {
                width = std::max(their_width, width + 1);
                entry = first_of(width);
                continue;
            }
            const std::optional<Interval> bytes = mine.overlap(theirs);
            bool is_found = false;
            for (auto user = entry->second.begin(); bytes && user != entry->second.end(); ++user) {
                if (is_known(user->second.task)) continue;
                found(user->second, *bytes);
                is_found = true;
            }
            const bool is_covered =
                mine == theirs || (!mine.has_gaps() && mine.begin <= theirs.begin && theirs.end <= mine.end);
            const bool goes = forgets == Forgets::Found ? is_found : forgets == Forgets::Covered && is_covered;
            entry = goes ? index_.erase(entry) : std::next(entry);
        }
    }
}

}  // namespace toprope::check
