// The build cache. An entry is named by a hash of all that went into it, and is used only while it matches its
// checksum, so that builds may share the cache, be killed at any time, and find it damaged.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace toprope::compiler {

// A folder of the cache for one purpose and one identity, such as a project's path and flags.
fs::path cache_folder(std::string_view purpose, std::string_view identity);

// An entry that is filled in place. One command holds it at a time, and finds it empty unless it is just as
// the last holder left it.
class CacheWorkspace {
public:
    CacheWorkspace(std::string_view purpose, std::string_view identity);
    ~CacheWorkspace();
    CacheWorkspace(const CacheWorkspace&) = delete;
    CacheWorkspace& operator=(const CacheWorkspace&) = delete;

    const fs::path& path() const { return path_; }

private:
    fs::path checksum_path() const { return path_.parent_path() / "checksum"; }

    fs::path path_;
    int lock_;
    std::string stamps_;  // of the files as they were found, so that unchanged ones are read only once
};

}  // namespace toprope::compiler
