// Where the plug-in joins clang's optimiser.
#pragma once

#include <functional>
#include <memory>

#include "compiler/plugin/code/linkage.h"

namespace llvm {
class PassBuilder;
}

namespace toprope::compiler::plugin {

// `linkage` is filled by the time that the passes run.
std::function<void(llvm::PassBuilder&)> passes_for(std::shared_ptr<const Linkage> linkage, const Settings& settings);

}  // namespace toprope::compiler::plugin
