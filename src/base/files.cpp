#include "base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "base/exit_status.h"
#include "base/leftovers.h"

namespace toprope {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
    give_way_to_signal();
    throw Failure(kExitSystemError, fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(error)));
}

bool write_with(int flags, const fs::path& path, std::string_view content) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (file < 0) return false;
    while (!content.empty()) {
        const ssize_t written = write(file, content.data(), content.size());
        if (written < 0 && errno != EINTR) break;
        if (written > 0) content.remove_prefix(static_cast<size_t>(written));
    }
    return close(file) == 0 && content.empty();
}

// A link under /proc, such as the one behind /dev/stdout, stands for an open file and is left as it is.
fs::path behind_links(fs::path path) {
    constexpr int kMostLinks = 40;
    std::error_code error;
    for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
        if (fs::weakly_canonical(path.parent_path(), error).native().starts_with("/proc/")) break;
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    return path;
}

}  // namespace

std::optional<std::string> try_read_file(const fs::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return std::nullopt;
    std::string content;
    if (struct stat status{}; fstat(file, &status) == 0) content.reserve(static_cast<size_t>(status.st_size));
    std::array<char, 16384> chunk;
    ssize_t count = 0;
    while ((count = read(file, chunk.data(), chunk.size())) > 0)
        content.append(chunk.data(), static_cast<size_t>(count));
    close(file);
    if (count < 0) return std::nullopt;
    return content;
}

std::string read_file(const fs::path& path) {
    std::optional<std::string> content = try_read_file(path);
    if (!content) fail("read", path, errno);
    return std::move(*content);
}

void make_directories(const fs::path& path) {
    std::error_code error;
    if (!path.empty()) fs::create_directories(path, error);
    if (error) fail("create", path, error.value());
}

void write_file(const fs::path& path, std::string_view content) {
    const fs::path target = behind_links(path);
    struct stat old{};
    const bool exists = lstat(target.c_str(), &old) == 0;
    // Renaming over a device or a pipe would replace it.
    if (exists && !S_ISREG(old.st_mode)) {
        if (!write_with(O_TRUNC, target, content)) fail("write", path, errno);
        return;
    }
    if (exists && access(target.c_str(), W_OK) != 0 && errno == EACCES) fail("write", path, EACCES);
    make_directories(target.parent_path());
    // Containers that share a folder have the same thread numbers, so the time is in the name too.
    const fs::path partial =
        target.parent_path() /
        fmt::format("toprope-{}-{}.partial", gettid(), std::chrono::system_clock::now().time_since_epoch().count());
    add_leftover(partial);
    const bool is_written = write_with(O_EXCL, partial, content);
    if (is_written && exists) chmod(partial.c_str(), old.st_mode);
    const int error = is_written && rename(partial.c_str(), target.c_str()) == 0 ? 0 : errno;
    remove_leftover(partial);
    if (error != 0) fail("write", path, error);
}

bool append_to_file(const fs::path& path, std::string_view content) { return write_with(O_APPEND, path, content); }

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
    make_directories(parent);
    std::string name = (parent / "toprope-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) fail("create a folder in", parent, errno);
    path_ = name;
    add_leftover(path_);
}

TemporaryDirectory::~TemporaryDirectory() { remove_leftover(path_); }

}  // namespace toprope
