// aclrtlaunch_NAME: the C function through which a host compiler's code launches a kernel.
#pragma once

#include <string>

#include "compiler/device_functions.h"

namespace toprope::compiler {

// A template has no one signature, so it is launched with <<<>>> only.
bool has_launch_function(const DeviceFunction& function);

// One line, to follow the kernel.
std::string define_launch_function(const Tokens& tokens, const DeviceFunction& kernel);
// The text of aclrtlaunch_NAME.h.
std::string launch_header(const Tokens& tokens, const DeviceFunction& kernel);

}  // namespace toprope::compiler
