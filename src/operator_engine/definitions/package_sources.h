// Where a package's sources are. Its manifest names them from op_impl/source, which has a copy of each tree of them.
// The author's cache remembers where each tree came from, so that reports can name the files that the author edits.
#pragma once

#include <map>

#include "operator_engine/definitions/definition.h"

namespace toprope::operators {

inline constexpr const char* kPackagedSources = "op_impl/source";

void remember_origin(const std::string& tree, const fs::path& folder);

class PackageSources {
public:
    PackageSources(const fs::path& package, const Json& manifest);

    // The original while all the originals are what was packaged, and otherwise the copy. A path outside the trees
    // stays as it is.
    fs::path locate(const fs::path& packaged) const;

private:
    std::map<fs::path, fs::path> trees_;
};

}  // namespace toprope::operators
