// What is known of a kernel once its templates are instantiated.
#pragma once

#include "compiler/plugin/code/linkage.h"
#include "compiler/plugin/walk.h"

namespace toprope::compiler::plugin {

// Which kinds of core it needs and declares, as KernelLink::use.
std::string describe_core_use(const Program& program, CallGraph& graph, const clang::FunctionDecl& kernel);

// Without address spaces, which the host pass does not have.
std::string signature_of(const Program& program, const clang::FunctionDecl& kernel);
// Source text that makes a device pass instantiate the same templates, or kNeedsHostCode.
std::string request_instances(const Program& program, const Functions& kernels);

}  // namespace toprope::compiler::plugin
