// The scalar unit's data cache. The machine itself has none, so this follows which lines the chip would hold, and with
// which bytes. Documented: copies and other cores go past it, and a line is written back whole.
#pragma once

#include <deque>
#include <map>

#include "check/races/core_races.h"
#include "check/races/pipe_races.h"

namespace toprope::check {

class ScalarCache {
public:
    struct Access {
        const MemoryLog& memory;
        Interval bytes;
        bool writes;
        bool is_in_loop;
        const Source& source;
        Tick tick;
    };

    explicit ScalarCache(Findings& findings) : findings_(findings) {}

    // What concerns other cores goes to `runs` and `write_backs`.
    void start_block(const machine::Core& core, std::vector<CoreRun>& runs, std::vector<WriteBack>& write_backs);

    // Comes before the access takes effect. Returns whether it is a poll that the cache keeps from ever ending.
    bool access(const Access& access);
    // For bytes that may change unseen.
    void forget(const machine::Allocation& allocation, uint64_t offset) { remove(allocation.data + offset); }
    // `address` is null for the whole cache.
    void flush(const void* address, Tick tick);
    Tick last_flush() const { return last_flush_; }

    bool has_stores() const { return dirty_lines_ != 0; }
    void check_copy(const machine::Allocation& allocation, Pipe pipe, bool writes, const Run& copy);

    // From here on the core may count on what another core has written.
    void note_wait() { ++waits_; }
    void begin_phase(uint32_t phase);
    void end_block() { flush(nullptr, kNever); }

private:
    // Documented: 32 KiB. Assumed: the oldest line makes room.
    static constexpr size_t kLines = 512;

    using ByteMask = uint64_t;

    struct Line {
        machine::Allocation* allocation;
        std::array<char, kCacheLineBytes> bytes;
        Source loader;
        Tick loaded;
        uint32_t phase;
        uint32_t waits;
        ByteMask stored = 0;
        ByteMask last_read = 0;
        ByteMask backdated = 0;
        Source storer{};
        Tick first_store = 0;
        Tick last_store = 0;
    };
    using Lines = std::map<const char*, Line>;

    Lines::iterator find(const void* address);
    Lines::iterator load(const char* address, const Access& access);
    bool use(Lines::iterator entry, const Interval& part, const Access& access);
    bool check_age(Lines::iterator entry, ByteMask wanted, const Access& access);
    void note_write_back(const Lines::value_type& entry, Tick tick);
    void remove(const void* address);

    Findings& findings_;
    const machine::Core* core_ = nullptr;
    std::vector<CoreRun>* runs_ = nullptr;
    std::vector<WriteBack>* write_backs_ = nullptr;
    Lines lines_;
    std::deque<std::pair<const char*, Tick>> by_age_;
    size_t dirty_lines_ = 0;
    uint32_t phase_ = 0;
    uint32_t waits_ = 0;
    Tick last_flush_ = 0;
};

}  // namespace toprope::check
