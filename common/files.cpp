#include "common/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "common/exit_status.h"

namespace toprope {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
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

}  // namespace

std::optional<std::string> try_read_file(const fs::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return std::nullopt;
    std::string content;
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
    // Renaming over a device or a pipe would replace it.
    if (std::error_code error; fs::is_other(path, error) || fs::is_symlink(path, error)) {
        if (!write_with(O_TRUNC, path, content)) fail("write", path, errno);
        return;
    }
    make_directories(path.parent_path());
    const fs::path partial = fmt::format("{}.{}.partial", path.string(), gettid());
    if (write_with(O_TRUNC, partial, content) && rename(partial.c_str(), path.c_str()) == 0) return;
    const int error = errno;
    unlink(partial.c_str());
    fail("write", path, error);
}

bool append_to_file(const fs::path& path, std::string_view content) { return write_with(O_APPEND, path, content); }

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
    make_directories(parent);
    std::string name = (parent / "toprope-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) fail("create a folder in", parent, errno);
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace toprope
