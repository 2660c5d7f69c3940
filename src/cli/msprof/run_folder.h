// The folder that one run of msprof leaves.
#pragma once

#include <optional>

#include "cli/msprof/tables.h"

namespace toprope::cli {

// Makes a new folder in `output`, so nothing is ever replaced. With a choice, it is that of `msprof op`.
void write_vendor_tables(const fs::path& output, const nlohmann::json& profile,
                         const std::optional<LaunchChoice>& choice, TableFiles others);

}  // namespace toprope::cli
