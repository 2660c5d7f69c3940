// The kernels' part of a package: recipes, libraries and sources.
#pragma once

#include "project/builder/builder.h"
#include "project/builder/source_aliases.h"

namespace toprope::builder {

// `described` is what the host code registers. Fills in the manifest's operators, and returns the files that it read.
std::set<std::string> add_kernels(const Project& project, const SourceAliases& aliases, const Json& described,
                                  Json& manifest, const fs::path& package);

}  // namespace toprope::builder
