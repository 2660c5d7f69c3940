// Builds a user's CMake project, outside its folder.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "base/process.h"

namespace toprope::cli {

// Returns its programs in the order of their names, or only `target`. `flags` are compiler flags; each -DNAME=VALUE
// among them sets a CMake variable too.
std::vector<fs::path> build_cmake_project(const fs::path& folder, const Command& flags, const std::string& target);

}  // namespace toprope::cli
