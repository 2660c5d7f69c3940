// Checks the SIMT threads of one core against each other. What they did, taken together, then goes to the core's checks
// as work on the V pipe.
#pragma once

#include <optional>

#include "check/access_log.h"
#include "check/thread_shadow.h"
#include "machine/units/simt/block.h"

namespace toprope::check {

class CoreChecker;

class ThreadChecker final : public machine::simt::ThreadObserver {
public:
    explicit ThreadChecker(CoreChecker& core) : owner_(core) {}

    void threads_began(uint32_t count) override;
    void threads_ended() override;
    void lanes_met(uint32_t warp, uint32_t lanes, bool is_everyone) override;
    void warps_met(uint32_t first, uint32_t end) override;
    void fenced(bool is_global) override;
    void atomic(char* address, uint32_t bytes, bool is_exchange, const char* name, Site site) override;

    // A load or a store by the running thread.
    void access(char* address, uint32_t bytes, bool writes, bool is_volatile, const Source& source);

private:
    using Page = ThreadShadow::Page;

    struct Race {
        char* address;
        uint32_t bytes;
        machine::Allocation* allocation;
        Mark earlier;
        Mark later;
    };

    // A store over another thread's. It is no race if it turns out to have stored the same bytes.
    struct Overwrite {
        Race race;
        std::array<char, 16> before;
    };

    // Adjoining cells with one kind of mark, as offsets in their memory.
    struct Stretch {
        machine::Allocation* allocation;
        Interval bytes;
        Mark mark;
    };

    void use(char* address, uint32_t bytes, Use how, bool is_shared, const Source& source);
    Page* page_for(char* address, uint32_t bytes, Use how, const Source& source);
    void use_cell(ThreadShadow::Cell& cell, const Race& access);
    void keep(std::array<Mark, 2>& marks, Mark mark) const;
    void found(const Race& race);
    void settle_overwrite();
    void report(const Race& race);
    uint16_t number_of(const Source& source);

    void flush();
    std::vector<Stretch> stretches(std::span<const Page* const> pages, bool writes, size_t slot) const;
    void check_defined(const Stretch& stretch);
    void define(const Stretch& stretch);
    void share(std::span<const Stretch> stretches);

    CoreChecker& owner_;
    ThreadOrder order_;
    ThreadShadow shadow_;
    std::vector<Source> sources_;
    std::array<uint16_t, 256> recent_sources_{};
    std::optional<Overwrite> overwrite_;
    std::vector<bool> has_just_fenced_;  // by rank
    Tick seen_loop_tick_ = 0;
    bool is_behind_flag_ = false;  // the block has looked at global memory for a flag that another may have set
};

}  // namespace toprope::check
