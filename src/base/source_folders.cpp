#include "base/source_folders.h"

#include <filesystem>
#include <map>
#include <mutex>

namespace toprope {
namespace {

struct Folders {
    std::mutex mutex;
    std::map<std::string, std::string, std::less<>> by_alias;
};

Folders& folders() {
    static auto* const all = new Folders;
    return *all;
}

std::string without_alias(std::string_view file) {
    const size_t slash = file.find('/');
    if (slash == 0 || slash == std::string_view::npos) return std::string(file);
    const std::scoped_lock lock(folders().mutex);
    const auto found = folders().by_alias.find(file.substr(0, slash));
    if (found == folders().by_alias.end()) return std::string(file);
    return (std::filesystem::path(found->second) / file.substr(slash + 1)).lexically_normal().string();
}

}  // namespace

void add_source_folder(const std::string& alias, const std::string& folder) {
    const std::scoped_lock lock(folders().mutex);
    folders().by_alias[alias] = folder;
}

std::string source_path(std::string_view file) {
    std::string path = without_alias(file);
    if (path.find(kLinkedSources) == std::string::npos) return path;
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    return error ? path : real.string();
}

}  // namespace toprope
