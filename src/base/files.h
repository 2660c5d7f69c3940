// Reading and writing whole files. Errors are Failures that name the path and the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace toprope {

namespace fs = std::filesystem;

std::optional<std::string> try_read_file(const fs::path& path);
std::string read_file(const fs::path& path);
// Readers see the old content or the new, never a part. Missing folders are made.
void write_file(const fs::path& path, std::string_view content);
// One write, so that the lines of several processes do not mix. Returns whether it succeeded.
bool append_to_file(const fs::path& path, std::string_view content);
void make_directories(const fs::path& path);

class TemporaryDirectory {
public:
    explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
    ~TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

}  // namespace toprope
