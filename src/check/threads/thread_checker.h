// Checks the SIMT threads of one core against each other. What they did, taken together, then goes to the core's checks
// as work on the V pipe.
#pragma once

#include <optional>

#include "check/definedness/definedness_checker.h"
#include "check/races/race_checker.h"
#include "check/threads/thread_shadow.h"
#include "machine/units/simt/block.h"

namespace toprope::check {

class ThreadChecker {
public:
    ThreadChecker(RaceChecker& races, DefinednessChecker& definedness, const TensorNames& names, Findings& findings)
        : races_(races), definedness_(definedness), names_(names), findings_(findings) {}

    void start(LaunchRaces::ThreadTotals& totals, machine::Core& core) {
        totals_ = &totals;
        core_ = &core;
    }

    void on(const machine::ThreadsBegan& threads);
    void on(const machine::ThreadsEnded& threads);
    void on(const machine::LanesMet& meeting);
    void on(const machine::WarpsMet& meeting);
    void on(const machine::ThreadFenced& fence);
    void on(const machine::ThreadAtomic& atomic);
    void on(const machine::ThreadAccess& access);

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
    void share(std::span<const Stretch> stretches);

    RaceChecker& races_;
    DefinednessChecker& definedness_;
    const TensorNames& names_;
    Findings& findings_;
    LaunchRaces::ThreadTotals* totals_ = nullptr;
    machine::Core* core_ = nullptr;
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
