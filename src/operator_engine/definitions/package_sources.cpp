#include "operator_engine/definitions/package_sources.h"

#include "base/cache_place.h"

namespace toprope::operators {
namespace {

// A symbolic link for each tree.
fs::path origins_folder() { return cache_place() / "v1/origins"; }

bool is_copy_of(const fs::path& copy, const fs::path& original) {
    std::error_code error;
    if (!fs::is_directory(original, error)) return false;
    for (fs::recursive_directory_iterator entry(copy, error); entry != fs::end(entry); entry.increment(error)) {
        if (entry->is_directory(error)) continue;
        const fs::path file = original / entry->path().lexically_relative(copy);
        if (fs::file_size(file, error) != entry->file_size(error) ||
            try_read_file(file) != try_read_file(entry->path()))
            return false;
    }
    return true;
}

}  // namespace

// Without the note, reports only name the copies, so a failure is no error.
void remember_origin(const std::string& tree, const fs::path& folder) {
    std::error_code error;
    fs::create_directories(origins_folder(), error);
    for (const fs::directory_entry& link : fs::directory_iterator(origins_folder(), error)) {
        if (link.is_symlink(error) && !link.exists(error)) fs::remove(link.path(), error);
    }
    fs::create_directory_symlink(folder, origins_folder() / tree, error);
}

PackageSources::PackageSources(const fs::path& package, const Json& manifest) {
    const fs::path copies = fs::absolute(package) / kPackagedSources;
    std::error_code error;
    bool is_unchanged = true;
    for (const fs::directory_entry& copy : fs::directory_iterator(copies, error)) {
        const fs::path tree = copy.path().filename();
        // Packages without aliases keep their sources under the absolute paths.
        trees_[tree] = manifest.contains("aliases") ? fs::read_symlink(origins_folder() / tree, error) : "/" / tree;
        is_unchanged = is_unchanged && is_copy_of(copy.path(), trees_[tree]);
    }
    if (is_unchanged) return;
    for (auto& [tree, folder] : trees_) folder = copies / tree;
}

fs::path PackageSources::locate(const fs::path& packaged) const {
    const fs::path relative = packaged.relative_path();
    if (!packaged.is_absolute() || relative.empty() || !trees_.contains(*relative.begin())) return packaged;
    const fs::path tree = *relative.begin();
    const fs::path found = trees_.at(tree).native() + relative.native().substr(tree.native().size());
    std::error_code error;
    return fs::exists(found, error) ? found : packaged;
}

}  // namespace toprope::operators
