// Observes one core for broken rules that the chip would not stop at.
#pragma once

#include "check/findings.h"
#include "check/touched.h"

namespace toprope::check {

class ConstraintChecker {
public:
    explicit ConstraintChecker(Findings& findings) : findings_(findings) {}

    void start(const machine::Core& core) { core_ = &core; }

    void on(const Instruction& instruction);
    void on(const machine::Misuse& misuse);
    void on(const machine::BlockEnded& end);

private:
    void check(const Instruction& instruction);
    bool is_freed(const TouchedBytes& touched) const;
    void report_freed(const Instruction& instruction, const TouchedBytes& touched);
    void report_store_in_padding(const Instruction& instruction, const TouchedBytes& stored);

    Findings& findings_;
    const machine::Core* core_ = nullptr;
};

}  // namespace toprope::check
