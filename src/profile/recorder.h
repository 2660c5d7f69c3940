// Turns the machine's events on one core into a trace.
#pragma once

#include <functional>

#include "machine/core.h"
#include "profile/timing.h"
#include "profile/trace.h"
#include "profile/vector_cost.h"

namespace toprope::profile {

class Recorder final : public machine::CoreObserver {
public:
    // Keeps at most `most_events`. When the block ends, it hands over its trace and deletes itself.
    Recorder(const Timing& timing, machine::Core& core, size_t most_events, std::function<void(Trace)> hand_over);

    void vector(const machine::VectorStep& step) override;
    void plain_vector(const abi::VectorInstruction& instruction, uint32_t bytes) override;
    void copy(const machine::CopyStep& step) override;
    void plain_copy(const abi::CopyInstruction& instruction, machine::Allocation& allocation, uint32_t bytes) override;
    void operation(const machine::Operation& operation) override;
    void scalar(const abi::ScalarAccess& access, machine::Allocation* allocation) override;
    void compare_mask_moved(const abi::Ref& tensor, bool to_register, Site site) override;
    void result_register_read(Site site) override;
    void flag_set(Pipe from, Pipe to, uint32_t id, Site site) override;
    void flag_awaited(Pipe from, Pipe to, uint32_t id, Site site) override;
    void mutex_locked(Pipe pipe, uint32_t id, Site site) override;
    void mutex_unlocked(Pipe pipe, uint32_t id) override;
    void barrier(Pipe pipe, Site site) override;
    void queue(machine::QueueEvent event, uint16_t slot, abi::Handoff pipes) override;
    void claimed(uint32_t begin, uint32_t end, Site site) override;
    void signal_sent(Pipe pipe, Site site) override;
    void signals_received(std::span<const machine::Signal> signals, Pipe pipe, Site site) override;
    void sync_all(uint32_t cores) override;
    void scalar_cache_flushed(const void* address) override;
    void loop_began() override { spend(timing_.call_cycles); }
    void finished(bool completed) override;
    void stored() override {}
    void misuse(Finding /*finding*/) override {}

private:
    // The last two marks of a flag, or of one direction of a queue's buffer.
    struct Marks {
        uint32_t last = kNoEvent;
        uint32_t earlier = kNoEvent;
    };

    struct Written {
        const char* begin = nullptr;
        const char* end = nullptr;
    };

    struct Unlock {
        Pipe pipe = Pipe::All;
        uint32_t mark = kNoEvent;
    };

    static constexpr uint16_t kRoutes = abi::kPipeCount * abi::kPipeCount;
    static constexpr size_t kFlagIds = 16;

    bool is_recording() const { return trace_.events.size() < most_events_; }
    void spend(double scalar_cycles);
    uint16_t source_for(const char* name, Site site, Pipe pipe);
    uint32_t add(Event::Kind kind, Pipe pipe, uint16_t source = 0, double cycles = 0, uint32_t detail = 0);
    Source& count_call(uint16_t source, double cycles);
    void add_work(const char* name, Site site, Pipe pipe, double cycles, double conflict_cycles = 0);
    void add_vector(const abi::VectorInstruction& instruction, const VectorCost& cost, uint64_t written_bytes);
    void add_transfer(const char* name, Site site, Pipe pipe, const machine::Region& region, bool stores,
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
    std::array<Marks, kRoutes * kFlagIds> flags_{};
    std::array<uint16_t, kRoutes> ids_used_{};
    std::array<Unlock, machine::kMutexCount> unlocks_{};
    std::vector<std::array<Marks, 2>> queue_marks_;   // by slot: filled, emptied
    std::array<Written, abi::kPipeCount> written_{};  // since the scalar unit last waited for the pipe
    std::array<uintptr_t, 256> cached_lines_{};
    uint32_t meetings_ = 0;
    uint32_t flushes_ = 0;
};

}  // namespace toprope::profile
