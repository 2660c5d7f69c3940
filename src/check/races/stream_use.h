// What tasks have done to memory, kept until the host has waited for every stream.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "check/races/access_log.h"
#include "check/races/stream_clock.h"
#include "machine/gate/instruction.h"

namespace toprope::check {

// Pieces of `bytes`, `pitch` apart.
struct UsedBytes {
    uint64_t begin;
    uint64_t end;
    uint64_t pitch;
    uint64_t bytes;

    static UsedBytes of(const Interval& all) { return {all.begin, all.end, all.size(), all.size()}; }
    static UsedBytes of(const Run& run) {
        return run.count == 1 || run.pitch <= run.bytes ? of(run.span())
                                                        : UsedBytes{run.begin, run.end, run.pitch, run.bytes};
    }

    bool has_gaps() const { return pitch != bytes; }
    // Some bytes that both touch.
    std::optional<Interval> overlap(const UsedBytes& other) const;

    auto operator<=>(const UsedBytes&) const = default;
};

// What one task, or one direct call, did to one allocation.
struct StreamUse {
    const char* name;
    Where where;
    const void* stream;  // null for a direct call
    uint64_t ticket;
    std::vector<UsedBytes> reads{};
    std::vector<UsedBytes> writes{};
};

// The reads, or the writes. A use is forgotten only for a later one with which all that races with it races too.
class UseLog {
public:
    struct User {
        const char* name;
        Where where;
        TaskId task;
    };
    enum class Forgets : uint8_t { Nothing, Covered, Found };

    explicit UseLog(bool is_of_writes) : is_of_writes_(is_of_writes) {}

    void add(const User& user, const Knowledge& known, std::vector<UsedBytes> parts);
    // Calls `found` for the uses that overlap and are not known to have finished.
    void search(std::span<const UsedBytes> parts, const Knowledge& known, Forgets forgets,
                FunctionRef<void(const User&, const Interval&)> found);

private:
    struct Use {
        User user;
        std::vector<UsedBytes> parts;
    };
    // The length's bit width comes first, as it bounds how far before an address an overlapping part begins.
    using Key = std::pair<uint64_t, UsedBytes>;

    void index_recent();

    bool is_of_writes_;
    // Every use comes before one of these, so whoever knows them all need not search. Too many are not kept.
    std::vector<TaskId> latest_;
    bool has_too_many_latest_ = false;
    // Most uses are over before anything searches, so they wait here.
    std::vector<Use> recent_;
    std::map<Key, std::map<uint32_t, User>> index_;  // with each stream's last user
};

struct UseHistory {
    uint64_t era = 0;
    UseLog reads{false};
    UseLog writes{true};
};

}  // namespace toprope::check
