// Which kernels `toprope check --kernel` checks.
#pragma once

#include <string_view>

namespace toprope {

// One pattern to a line. Without any, every kernel is checked.
inline constexpr const char* kKernelsVariable = "TOPROPE_CHECK_KERNELS";

// The pattern is a shell's, and may leave out the kernel's namespaces and template arguments.
bool names_kernel(std::string_view pattern, std::string_view kernel);

// By the environment. Tells the journal of each kernel's name, so that a pattern which fits none can be refused.
bool is_kernel_chosen(std::string_view kernel);

}  // namespace toprope
