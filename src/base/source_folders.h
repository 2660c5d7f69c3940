// A package's code calls each folder of its sources by an alias, so that it holds no path of its author's.
#pragma once

#include <string>
#include <string_view>

namespace toprope {

// The part of the cache that holds links to the user's folders. Reports name what the links lead to.
inline constexpr std::string_view kLinkedSources = "kernel-layouts";

void add_source_folder(const std::string& alias, const std::string& folder);
// The file that a report should name, for one that compiled code names.
std::string source_path(std::string_view file);

}  // namespace toprope
