// Preloaded, this makes the folder $FAULTY_DISK a disk that is full while it holds a file named `filler`, and on which
// no folder can be made while it holds one named `read-only`. It needs no rights, as a real small disk would.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

bool fails(std::string_view path, const char* marker, int error) {
    const char* disk = std::getenv("FAULTY_DISK");
    if (disk == nullptr || !path.starts_with(std::string(disk) + '/')) return false;
    if (access((std::string(disk) + '/' + marker).c_str(), F_OK) != 0) return false;
    errno = error;
    return true;
}

template <class Function>
Function* next(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" ssize_t write(int file, const void* data, size_t bytes) {
    std::array<char, PATH_MAX> path{};
    const bool is_named = readlink(("/proc/self/fd/" + std::to_string(file)).c_str(), path.data(), path.size() - 1) > 0;
    return is_named && fails(path.data(), "filler", ENOSPC) ? -1 : next<decltype(write)>("write")(file, data, bytes);
}

extern "C" int mkdir(const char* path, mode_t mode) noexcept {
    return fails(path, "read-only", EROFS) ? -1 : next<decltype(mkdir)>("mkdir")(path, mode);
}

#pragma GCC visibility pop
