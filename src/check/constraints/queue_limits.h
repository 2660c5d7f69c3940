// How many tensors the queues of one position may have handed out at once.
#pragma once

#include <vector>

#include "check/findings.h"
#include "check/touched.h"

namespace toprope::check {

class QueueLimits {
public:
    void note_new_buffers() { is_stale_ = true; }

    void check(const machine::Core& core, const machine::Buffer& allocated, Findings& findings) {
        if (is_stale_ || !crowded_.empty()) [[unlikely]]
            count_in_use(core, allocated, findings);
    }

private:
    void find_crowded(const machine::Core& core);
    void count_in_use(const machine::Core& core, const machine::Buffer& allocated, Findings& findings);

    bool is_stale_ = true;
    std::vector<const machine::Buffer*> crowded_;  // of the positions that have enough buffers to pass the limit
};

}  // namespace toprope::check
