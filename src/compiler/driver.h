// Whole builds.
#pragma once

#include "base/files.h"
#include "compiler/cache.h"
#include "compiler/steps.h"

namespace toprope::compiler {

// `toprope cc`: makes what the options ask for, where they ask for it.
void build(const Options& options);

// Builds a program in the cache, reusing whatever is unchanged, and returns its path.
fs::path build_cached(Options options);

// The two halves of that, for a caller that adds to a translation or links several ways.
std::string cached_object(const Steps& steps, const Input& source, const Translation& translated);
fs::path cached_link(const Steps& steps, const std::vector<std::string>& objects, const fs::path& name);

}  // namespace toprope::compiler
