// How code that we did not compile launches a kernel: aclrtlaunch_NAME for a host compiler's, and a listing for Python.
#pragma once

#include <string>

#include "compiler/device_functions.h"

namespace toprope::compiler {

// A template has no one signature, so it is launched with <<<>>> only.
bool has_launch_function(const DeviceFunction& function);

// One line, to follow the kernel.
std::string define_launch_function(const Tokens& tokens, const DeviceFunction& kernel);
// One line, to follow the kernel in the host pass: its LaunchStub, if it is declared `extern "C"`.
std::string define_launch_stub(const Tokens& tokens, const DeviceFunction& kernel);
// One line, to follow the kernel: its entry in the list of toprope/language/listing.h.
std::string define_listing(const Tokens& tokens, const DeviceFunction& kernel);
// The text of aclrtlaunch_NAME.h.
std::string launch_header(const Tokens& tokens, const DeviceFunction& kernel);

}  // namespace toprope::compiler
