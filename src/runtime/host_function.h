// Functions of the host that run as a stream's task. The reference warns them off most of ACL.
#pragma once

#include "runtime/stream.h"

namespace toprope::runtime {

void run_host_function(const void* stream, aclrtHostFunc function, void* argument);

// Returns whether this thread is in one.
bool warn_in_host_function(const char* action);
// For a wait for that stream, or with null for all. One that takes in the function's own stream would never end.
void refuse_in_host_function(const Stream* awaited);

}  // namespace toprope::runtime
