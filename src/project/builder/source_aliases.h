// Keeps the author's paths out of a package. Compiled code calls each folder of sources by an alias, and the manifest
// names files by their place among the copies.
#pragma once

#include <functional>
#include <set>

#include "project/builder/builder.h"

namespace toprope::builder {

using PathChange = std::function<fs::path(const fs::path&)>;

// Changes the folders and files that compiler flags name.
Command with_paths_changed(Command flags, const PathChange& change);
// Absolute, and without ".." or links among its folders.
fs::path resolved(const fs::path& path);
// For a manifest's path, which may lead into the toolkit, wherever that lies.
fs::path in_this_toolkit(const fs::path& packaged);

// The folders that a project names, which are known before anything is compiled.
class SourceAliases {
public:
    explicit SourceAliases(const Project& project);

    const std::set<fs::path>& folders() const { return folders_; }
    bool covers(const fs::path& file) const;
    Command flags() const;

private:
    std::set<fs::path> folders_;
};

// Those folders, or the ones above them that an #include climbs to, and the files in them that kernels need.
class SourceTrees {
public:
    SourceTrees(const SourceAliases& aliases, const std::set<std::string>& files);

    void copy_into(const fs::path& package, Json& manifest) const;
    // What the manifest calls a path. A folder is made among the copies.
    fs::path add(const fs::path& package, const fs::path& path) const;

private:
    std::set<fs::path> aliased_;
    std::set<fs::path> trees_;
    std::set<fs::path> files_;
};

}  // namespace toprope::builder
