// One operator's kernel, for one combination of types.
#pragma once

#include <set>

#include "compiler/steps.h"
#include "project/builder/builder.h"

namespace toprope::builder {

// How to build an operator's kernels. A package keeps it, with a copy of the sources under their absolute paths.
struct Recipe {
    Json definition;
    std::vector<std::string> folders;
    std::string source;  // empty if it is to be found in the folders
    Command flags;
    std::string tiling_structs;
    std::map<std::string, std::string> family_sources{};  // in place of `source`
    std::map<std::string, Command> family_flags{};        // after `flags`
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, definition, folders, source, flags, tiling_structs, family_sources,
                                   family_flags)

inline constexpr const char* kPackagedSources = "op_impl/source";

struct KernelUnit {
    compiler::Options options;
    compiler::Translation translation;  // the same for combinations that can share a library
    std::set<std::string> files{};      // the user's
    bool needs_key = false;             // it can only be built for one tiling key at a time
    bool uses_types = false;            // another combination of types may translate differently
};

// `root` goes in front of the recipe's paths.
KernelUnit translate_kernel(const Recipe& recipe, const std::string& root, const Chip& chip, size_t combination,
                            std::optional<uint64_t> key, bool is_checked);
fs::path kernel_library(const KernelUnit& unit);

}  // namespace toprope::builder
