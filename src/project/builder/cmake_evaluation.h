// Has CMake configure an operator project in the cache, with toolkit/lib/cmake/toprope/Evaluate.cmake taking notes.
#pragma once

#include "project/builder/builder.h"

namespace toprope::builder {

struct Evaluation {
    std::shared_ptr<const compiler::CacheWorkspace> workspace;
    fs::path build;
    std::vector<fs::path> settings{};  // a file for each package
    std::set<fs::path> visited{};      // the folders whose CMakeLists.txt ran
};

Evaluation evaluate_cmake(const fs::path& folder);
void build_targets(const Evaluation& evaluation, const Command& targets);

}  // namespace toprope::builder
