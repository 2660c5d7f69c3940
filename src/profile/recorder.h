// Turns the machine's events on one core into a trace.
#pragma once

#include <functional>

#include "machine/core.h"
#include "profile/timing.h"
#include "profile/trace.h"
#include "profile/work_cost.h"

namespace toprope::profile {

class Recorder {
public:
    // Keeps at most `most_events`. When the block ends, it hands over its trace and deletes itself.
    Recorder(const Timing& timing, machine::Core& core, size_t most_events, std::function<void(Trace)> hand_over);

    void on(const machine::Instruction& instruction);
    void on(const machine::Release& end);
    void on(const machine::Acquire& end);
    void on(const machine::Claimed& claim);
    void on(const machine::SignalSent& signal);
    void on(const machine::SignalsReceived& received);
    void on(const machine::AllCoresMet& meeting);
    void on(const machine::LoopBegan& /*event*/) { spend(timing_.call_cycles); }
    void on(const machine::BlockEnded& event);

private:
    // Of the last two releases with one token.
    struct Marks {
        uint32_t last = kNoEvent;
        uint32_t earlier = kNoEvent;
    };

    struct Written {
        const char* begin = nullptr;
        const char* end = nullptr;
    };

    static constexpr uint16_t kRoutes = abi::kPipeCount * abi::kPipeCount;

    bool is_recording() const { return trace_.events.size() < most_events_; }
    void spend(double scalar_cycles);
    uint16_t source_for(const char* name, Site site, Pipe pipe);
    uint32_t add(Event::Kind kind, Pipe pipe, uint16_t source = 0, double cycles = 0, uint32_t detail = 0);
    Source& count_call(uint16_t source, double cycles);
    void add_work(const char* name, Site site, Pipe pipe, double cycles, double conflict_cycles = 0);
    void add_vector(const machine::Instruction& instruction, const machine::work::Vector& work);
    void add_element(const machine::Instruction& access);
    void add_flush();
    bool only_spends(const machine::Handover& end);
    void add_release(const machine::Release& end);
    void add_acquire(const machine::Acquire& end);
    void add_other(const machine::Instruction& instruction);
    void add_drain(Site site);
    void add_transfer(const char* name, Site site, Pipe pipe, const machine::TouchedBytes& region, bool stores,
                      double least_cycles = 0);
    uint32_t mark(Pipe pipe) { return add(Event::Kind::Mark, pipe); }
    void wait(Pipe pipe, uint32_t mark);
    void wait_for_buffer(Pipe pipe, const Marks& marks, uint16_t route, const char* name, Site site);
    void note_written(Pipe pipe, const char* address, uint64_t bytes);
    void keep_last_drain();
    void name_claims();

    const Timing& timing_;
    machine::Core& core_;
    size_t most_events_;
    std::function<void(Trace)> hand_over_;
    Trace trace_;

    double scalar_cycles_ = 0;  // since the last event
    uint32_t busy_pipes_ = 0;   // since the last drain
    std::array<uint16_t, 256> known_sources_{};
    std::vector<Marks> releases_;  // by token
    FunctionCost function_;
    std::array<uint16_t, kRoutes> ids_used_{};
    std::array<Written, abi::kPipeCount> written_{};  // since the scalar unit last waited for the pipe
    std::array<uintptr_t, 256> cached_lines_{};
    uint32_t meetings_ = 0;
    uint32_t flushes_ = 0;
};

}  // namespace toprope::profile
