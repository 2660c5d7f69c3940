// What the syntax tree tells the passes over the generated code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "compiler/plugin/settings.h"

namespace llvm {
class Module;
}

namespace toprope::compiler::plugin {

// A kernel is put in the section of this name and its number, so that it can be found whatever its symbol.
inline constexpr std::string_view kKernelSection = "toprope.kernel.";

struct KernelLink {
    std::string signature;  // the same in every pass
    std::string use;        // the bytes of an abi::KernelUse, and of the shapes that follow it
};

struct Linkage {
    std::vector<KernelLink> kernels;
    std::set<std::string> device_symbols;  // of the device functions that sources share
    std::set<std::string> made_constants;  // the constants of device code that start-up code initialises
};

// Leaves the module only its own side's code, and joins its kernels to those of the other passes.
void link_sides(llvm::Module& module, const Linkage& linkage, const Settings& settings);
void place_hooks(llvm::Module& module, const Settings& settings);

}  // namespace toprope::compiler::plugin
