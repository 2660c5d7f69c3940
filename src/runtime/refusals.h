// Under the checker, a call that is refused for the program's own mistake is a finding, as the status may go unread.
#pragma once

#include <string>

#include "acl/acl.h"
#include "base/finding.h"

namespace toprope::runtime {

struct Refusal {
    aclError status;
    std::string cause;
};

void report_refusal(const char* call, const Refusal& refusal);
// For what the reference forbids, and the runtime lets pass. Only the checker reports it.
void report_misuse(const Finding& finding);
void report_misuse(std::string message, std::string remedy, Severity severity = Severity::Error);

// For Python, where a status becomes an exception: a refusal waits, and is no finding if its message is asked for.
void defer_refusals();
void forget_deferred_refusal();  // the calling thread's last
void report_deferred_refusals();

}  // namespace toprope::runtime
