// Checks one block, and passes its events to the analyses that need them.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "check/core_races.h"
#include "check/definedness.h"
#include "check/launch_checker.h"
#include "check/pipe_races.h"

namespace toprope::check {

class ThreadChecker;

class CoreChecker final : public machine::CoreObserver {
public:
    // It is reused from block to block, to keep its buffers.
    void start(LaunchChecker& launch, machine::Core& core);

    void vector(const machine::VectorStep& step) override;
    void plain_vector(const abi::VectorInstruction& instruction, uint32_t bytes) override;
    void plain_copy(const abi::CopyInstruction& instruction, machine::Allocation& allocation, uint32_t bytes) override;
    void copy(const machine::CopyStep& step) override;
    void operation(const machine::Operation& operation) override;
    void scalar(const abi::ScalarAccess& access, machine::Allocation* allocation) override;
    void stored() override;
    void compare_mask_moved(const abi::Ref& tensor, bool to_register, Site site) override;
    void result_register_read(Site site) override;
    void flag_set(Pipe from, Pipe to, uint32_t id, Site site) override;
    void flag_awaited(Pipe from, Pipe to, uint32_t id, Site site) override;
    void mutex_locked(Pipe pipe, uint32_t id, Site site) override;
    void mutex_unlocked(Pipe pipe, uint32_t id) override;
    void barrier(Pipe pipe, Site /*site*/) override { order_.barrier(pipe); }
    void queue(machine::QueueEvent event, uint16_t slot, abi::Handoff pipes) override;
    void claimed(uint32_t begin, uint32_t end, Site site) override;
    void signal_sent(Pipe pipe, Site site) override;
    void signals_received(std::span<const machine::Signal> signals, Pipe pipe, Site site) override;
    void sync_all(uint32_t cores) override;
    void scalar_cache_flushed(const void* address) override;
    void loop_began() override { loop_tick_ = order_.next_tick(); }
    machine::simt::ThreadObserver* threads() override;
    void misuse(Finding finding) override { findings_.add(std::move(finding)); }
    void finished(bool completed) override;

    struct RawAccess {
        char* address;
        uint32_t bytes;
        bool writes;
        bool is_volatile;
        const void* return_address;
    };
    void raw(const RawAccess& access);

private:
    friend class ThreadChecker;

    struct Element {
        char* address;
        uint32_t bytes;
        uint16_t slot;
        machine::Allocation* allocation;  // null on chip
        Source source;
    };

    // The flags that a queue keeps with each of its buffers.
    struct QueueFlags {
        Clock filled{};
        Clock emptied{};
    };

    struct RaisedFlag {
        machine::Flags::Pending flag;
        Clock promise;
    };

    struct Unlocks {
        Clock promise{};
        Pipe last = Pipe::All;
    };

    // core_checker.cpp
    MemoryLog& log_of(machine::Allocation& allocation);
    void check_lease(const abi::Ref& ref, const char* call, Site site);
    void report_freed(const abi::Ref& ref, const char* call, Site site);
    void report_undefined(const Where& where, std::string_view what, const Garbage& garbage);
    template <class Visit>
    void for_each_access(const machine::VectorStep& step, Tick tick, Visit&& visit) const;
    void note_possible_poll(machine::Allocation& allocation, const Interval& bytes);
    void load_undefined(GlobalShadow& shadow, const Interval& global, uint64_t local);
    void store_run(GlobalShadow& shadow, const Interval& global, uint64_t local, const char* values,
                   const Where& where);
    void check_not_in_padding(const machine::Allocation& allocation, const Run& store);
    void load(const machine::CopyStep& step, const Run& global, const Run& local);
    void store(const machine::CopyStep& step, const Run& global, const Run& local);

    // operation_checks.cpp
    class UndefinedFlow;
    void check_operation_races(const machine::Operation& operation);
    void find_undefined(const machine::Region& region, UndefinedFlow& flow);
    void write_region(const machine::Operation& operation, const machine::Region& region, const UndefinedFlow& flow);
    void leave_deposit(const machine::Operation& operation, const machine::Region& region, const UndefinedFlow& flow);

    // deposit_checks.cpp
    void send_deposit(uint8_t receiver, Deposit deposit);
    void check_deposit(const Deposit& deposit, uint8_t receiver, const MemoryLog& log, Pipe pipe);
    void define_deposit(const Deposit& deposit);
    void take_deposits(bool has_ended);

    // scalar_checks.cpp
    void read_element(const Element& element, bool is_volatile, bool needs_value = true);
    void write_element(const Element& element, const char* value);
    Interval access_element(const Element& element, bool writes);
    bool is_in_loop() const;
    void add_poll(const Poll& poll);
    void add_poll(const machine::Region& element);
    void forget_stale_references();
    Tick last_flush_of(const void* address) const;
    void check_not_cached(const MemoryLog& memory, const Run& load);
    void remember_unflushed();

    // sync_checks.cpp
    void allocated(uint16_t slot);
    [[gnu::cold]] void report_foreign_free(const machine::Buffer& buffer);
    void record_global_accesses();
    void pass_on_receipts();
    void hand_over_phase();
    void check_nothing_is_left();

    LaunchChecker* launch_ = nullptr;
    machine::Core* core_ = nullptr;
    PipeOrder order_;
    Findings findings_;
    TensorNames names_;
    PipeRaces races_{order_, names_, findings_};
    Definedness definedness_;
    MemoryLog local_;
    std::vector<std::unique_ptr<MemoryLog>> globals_;  // the first `globals_in_use_` are this block's
    size_t globals_in_use_ = 0;
    std::vector<QueueFlags> queue_flags_;  // by slot
    std::vector<RaisedFlag> raised_;
    std::vector<Unlocks> unlocks_;  // by mutex
    GlobalShadow::HeldLocks held_;
    std::vector<GlobalShadow::Undefined> undefined_;

    uint32_t phase_ = 0;
    std::vector<CoreRun> runs_;
    Tick recorded_until_ = 0;  // the global accesses up to here are in `runs_`
    std::vector<Handover> handovers_;
    Receipts receipts_;
    std::map<std::pair<uint8_t, Pipe>, DepositQueue> deposits_;  // by the sender and its pipe
    std::vector<Poll> polls_;
    std::optional<Poll> possible_poll_;  // a small copy in a loop, until the scalar unit looks at UB
    Tick loop_tick_ = 0;

    Tick last_flush_ = 0;
    Tick whole_cache_flush_ = 0;
    std::unordered_map<uintptr_t, Tick> line_flushes_;
    std::vector<CoreRun> unflushed_;

    // The last elements that operator() referred to. The access itself arrives as a raw one.
    std::array<Element, 4> references_{};
    size_t next_reference_ = 0;
    Tick last_scalar_tick_ = 0;

    std::shared_ptr<ThreadChecker> threads_;  // null until the core runs SIMT threads
};

}  // namespace toprope::check
