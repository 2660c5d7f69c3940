#include "base/symbolize.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

#include "base/debug_information.h"
#include "base/files.h"
#include "base/python_lines.h"
#include "base/source_folders.h"

namespace toprope::machine {
namespace {

const link_map* image_of(const void* address) {
    Dl_info info;
    void* image = nullptr;
    return dladdr1(address, &info, &image, RTLD_DL_LINKMAP) == 0 ? nullptr : static_cast<const link_map*>(image);
}

bool is_library_header(std::string_view file) {
    return file.find("/include/toprope/") != std::string_view::npos ||
           file.find("/torch/include/") != std::string_view::npos ||
           file.find("/include/torch_npu/") != std::string_view::npos ||
           file.find("/include/c++/") != std::string_view::npos || file.starts_with("/usr/include/");
}

// Under an emulator, opening the link in /proc may give the emulator. It still serves for a deleted program.
std::string program_path() {
    std::error_code error;
    const fs::path path = fs::read_symlink("/proc/self/exe", error);
    return fs::exists(path, error) ? path.string() : fmt::format("/proc/{}/exe", getpid());
}

std::vector<Place> look_up(const void* instruction) {
    const link_map* image = image_of(instruction);
    if (image == nullptr || image == image_of(reinterpret_cast<const void*>(&image_of))) return {};
    const std::string path = *image->l_name == '\0' ? program_path() : image->l_name;
    if (path.find("/libc.so") != std::string::npos || path.find("/libstdc++.so") != std::string::npos) return {};
    if (is_python_library(path)) return {};
    std::vector<Place> places = source_lines(path, reinterpret_cast<uintptr_t>(instruction) - image->l_addr);
    std::erase_if(places, [](const Place& place) { return is_library_header(place.file); });
    for (Place& place : places) place.file = as_typed(place.file);
    return places;
}

const std::vector<Place>& places_at(const void* instruction) {
    static auto* const known = new std::map<const void*, std::vector<Place>>;
    static auto* const mutex = new std::mutex;
    const std::scoped_lock lock(*mutex);
    const auto [entry, is_new] = known->try_emplace(instruction);
    if (is_new) entry->second = look_up(instruction);
    return entry->second;
}

}  // namespace

std::string as_typed(std::string_view file) {
    std::error_code ignored;
    const std::string here = fs::current_path(ignored).string() + "/";
    const std::string path =
        fs::path(source_path(file.substr(file.starts_with("./") ? 2 : 0))).lexically_normal().string();
    return path.starts_with(here) ? path.substr(here.size()) : path;
}

Place user_place(std::span<const void* const> instructions) {
    for (const void* instruction : instructions) {
        if (const std::vector<Place>& places = places_at(instruction); !places.empty()) return places.front();
    }
    return {};
}

std::vector<Place> user_places(std::span<const void* const> instructions) {
    std::vector<Place> places;
    for (const void* instruction : instructions) std::ranges::copy(places_at(instruction), std::back_inserter(places));
    return places;
}

Place place_of_call(const void* return_address) {
    if (return_address == nullptr) return {};
    if (const PythonCall* const from_python = python_call_at(return_address)) {
        const Place native = place_of_call(from_python->return_address);
        return native.file.empty() ? from_python->line : native;
    }
    const void* const call = static_cast<const char*>(return_address) - 1;
    return user_place({&call, 1});
}

std::vector<const void*> calling_instructions() {
    std::array<void*, 64> frames{};
    const int count = backtrace(frames.data(), frames.size());
    std::vector<const void*> calls;
    for (const void* frame : std::span(frames).first(static_cast<size_t>(count))) {
        if (frame != nullptr) calls.push_back(static_cast<const char*>(frame) - 1);
    }
    return calls;
}

Place calling_place() { return user_place(calling_instructions()); }

bool is_in_loaded_image(const void* address) { return image_of(address) != nullptr; }

}  // namespace toprope::machine
