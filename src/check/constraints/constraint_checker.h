// Observes one core for broken rules that the chip would not stop at.
#pragma once

#include "check/constraints/queue_limits.h"
#include "check/findings.h"
#include "check/touched.h"

namespace toprope::check {

class ConstraintChecker {
public:
    explicit ConstraintChecker(Findings& findings) : findings_(findings) {}

    void start(const machine::Core& core) {
        core_ = &core;
        queue_limits_.note_new_buffers();
    }

    void on(const Instruction& instruction);
    void on(const machine::Misuse& misuse);
    void on(const machine::Claimed& /*claimed*/) { queue_limits_.note_new_buffers(); }
    void on(const machine::TensorAllocated& tensor) { queue_limits_.check(*core_, tensor.buffer, findings_); }
    void on(const machine::BlockEnded& end);

private:
    void check(const Instruction& instruction);
    bool is_freed(const TouchedBytes& touched) const;
    void check_scalar_reach(const Instruction& access, const machine::work::Element& how);
    void report_freed(const Instruction& instruction, const TouchedBytes& touched);
    void report_store_in_padding(const Instruction& instruction, const TouchedBytes& stored);

    Findings& findings_;
    const machine::Core* core_ = nullptr;
    QueueLimits queue_limits_;
};

}  // namespace toprope::check
