// Sources that are not UTF-8.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "base/process.h"

namespace toprope::compiler {

// In GBK, the second byte of some characters is a backslash. At the end of a `//` comment it would silently swallow
// the next line. Writes a mended copy of each such file to `folder`, and returns the flags that make clang read those.
Command mend_gbk_comments(const std::vector<std::string>& files, const fs::path& folder);

}  // namespace toprope::compiler
