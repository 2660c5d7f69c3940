// Builds an operator project into a package. Errors are Failures.
#pragma once

#include <map>
#include <optional>

#include "common/chip.h"
#include "common/process.h"
#include "operators/model/definition.h"

namespace toprope::builder {

using operators::Definition;
using operators::Json;

// Paths are absolute.
struct Project {
    std::string vendor = "customize";
    std::vector<fs::path> host_sources;
    std::vector<fs::path> kernel_folders;
    std::map<std::string, fs::path> kernel_sources;  // by type, where the usual name does not find one
    Command flags;                                   // for host and kernel
    std::map<std::string, Command> kernel_flags;     // by type, or "ALL"
    std::vector<std::string> families;               // in the order to try when no chip is asked for
    const Chip* chip = nullptr;
    bool builds_kernels = true;  // otherwise each is built when it is first used
    bool has_aclnn = true;
};

// What a folder with op_host/ and op_kernel/, or with several such folders in it, says about itself.
Project read_project(const fs::path& folder);

// Makes or replaces the package `folder` in one step. Returns the operators' types.
std::vector<std::string> build_package(const Project& project, const fs::path& folder);
// Writes a self-extracting installer for a package into `out`, and returns its path.
fs::path write_installer(const fs::path& package, const fs::path& out);

// One kernel library of a package, built in the cache. It is built for checking under `toprope check`.
fs::path build_packaged_kernel(const fs::path& package, const std::string& type, size_t combination, const Chip& chip,
                               std::optional<uint64_t> key);

// Loads a library of host code into this process, and returns what it registers, as JSON.
std::string describe_host_library(const fs::path& library);

}  // namespace toprope::builder
