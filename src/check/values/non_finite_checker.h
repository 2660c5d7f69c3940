// Observes one core for infinities and NaNs, from the instruction that makes one to the store that carries it out.
#pragma once

#include "check/findings.h"
#include "check/range_map.h"
#include "check/touched.h"

namespace toprope::check {

class NonFiniteChecker final : private machine::Flow {
public:
    explicit NonFiniteChecker(Findings& findings) : findings_(findings) {}

    void start(machine::Core& core);

    void on(const Instruction& instruction);
    void on(const machine::Stored& stored);

private:
    struct Birth {
        const char* call = nullptr;  // null if the value came with the kernel's input
        Where where;
        abi::Type made_as = abi::Type::None;
        bool is_nan = false;

        bool operator==(const Birth&) const = default;
    };
    struct Moved {
        const char* begin;
        uint64_t bytes;
        Birth birth;
    };

    void moved(const char* dst, const char* src, uint64_t bytes) override;
    void derived(const char* /*dst*/, uint64_t /*bytes*/, const char* /*src*/, uint64_t /*bytes*/) override {}
    bool is_undefined(const char* /*src*/, uint64_t /*bytes*/) const override { return false; }
    void reject(const char* /*src*/, std::string /*problem*/, const char* /*remedy*/) override {}

    void follow_movement(const Instruction& instruction);
    void await_results(const Instruction& instruction);
    void look_at_results();
    void report(const Birth& birth, const machine::Allocation& allocation, const char* at);

    Findings& findings_;
    machine::Core* core_ = nullptr;
    RangeMap<Birth> births_;  // on chip
    std::vector<Moved> moved_;
    // Of the last instruction, which observers hear of before it takes effect.
    Birth last_;
    std::optional<Birth> inherited_;
    std::vector<TouchedBytes> results_;
};

}  // namespace toprope::check
