#include "machine/call_paths.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/files.h"
#include "base/symbolize.h"
#include "machine/grid/launch.h"
#include "machine/report.h"
#include "toprope/abi/instrumentation.h"

namespace toprope::machine {

__thread CallPath running_path __attribute__((tls_model("initial-exec"))) = 0;

namespace {

// The paths form a tree that only grows, so it is read without a lock.
struct CallNode {
    const char* file = nullptr;
    uint32_t line = 0;
    CallPath parent = 0;
    CallPath older_sibling = 0;
    std::atomic<CallPath> youngest_child{0};
    const std::string* kept_file = nullptr;  // the caller's library may be unloaded
};

constinit std::array<CallNode, size_t{1} << 16U> nodes{};

// Zero if there is none.
CallPath find_child(CallPath parent, const char* file, uint32_t line) {
    CallPath child = nodes[parent].youngest_child.load(std::memory_order_acquire);
    while (child != 0 && (nodes[child].line != line || nodes[child].file != file)) child = nodes[child].older_sibling;
    return child;
}

// Once the tree is full, as after deep recursion, further calls are left out of reports.
[[gnu::noinline]] CallPath add_child(CallPath parent, const char* file, uint32_t line) {
    static std::atomic<CallPath> count{1};
    static auto* const mutex = new std::mutex;
    if (count == nodes.size()) return parent;
    const std::scoped_lock lock(*mutex);
    if (const CallPath known = find_child(parent, file, line); known != 0) return known;
    if (count == nodes.size()) return parent;
    const CallPath child = count++;
    CallNode& node = nodes[child];
    node.file = file;
    node.line = line;
    node.parent = parent;
    node.older_sibling = nodes[parent].youngest_child;
    node.kept_file = new std::string(file);
    nodes[parent].youngest_child.store(child, std::memory_order_release);
    return child;
}

// A site and the debug information spell a file's folder differently.
bool is_same_line(const Place& one, const Place& other) {
    return one.line == other.line && fs::path(one.file).filename() == fs::path(other.file).filename();
}

}  // namespace

std::vector<Place> callers_on(CallPath path) {
    std::vector<Place> callers;
    for (; path != 0; path = nodes[path].parent)
        callers.push_back({as_typed(*nodes[path].kept_file), nodes[path].line});
    return callers;
}

std::vector<Place> callers_on(CallPath path, const void* return_address) {
    const void* const call = static_cast<const char*>(return_address) - 1;
    std::vector<Place> inlined = user_places({&call, 1});
    if (!inlined.empty()) inlined.erase(inlined.begin());
    std::vector<Place> told = callers_on(path);
    return std::ranges::mismatch(inlined, told, is_same_line).in1 == inlined.end() ? told : inlined;
}

std::vector<Place> callers_of(const Place& place, const Core& core, std::span<const void* const> instructions) {
    std::vector<Place> callers = user_places(instructions);
    const auto own = std::ranges::find_if(callers, [&](const Place& frame) { return is_same_line(frame, place); });
    if (own == callers.end()) return {};
    callers.erase(callers.begin(), own + 1);
    // What starts a kernel, or its threads, is written by the compiler at one of these lines.
    const Place start =
        core.launch->spec().grid.x != 0 ? place_of(core.kernel_site) : place_of(core.launch->spec().site);
    while (!callers.empty() && is_same_line(callers.back(), start)) callers.pop_back();
    return callers;
}

std::vector<Place> callers_of(const Place& place, const Core& running) {
    return callers_of(place, running, calling_instructions());
}

}  // namespace toprope::machine

uint32_t toprope_enter_call(const char* file, uint32_t line) noexcept {
    using namespace toprope::machine;
    const CallPath outer = running_path;
    if (running_core == nullptr) return outer;  // a function that the host calls too
    const CallPath known = find_child(outer, file, line);
    running_path = known != 0 ? known : add_child(outer, file, line);
    return outer;
}

void toprope_leave_call(uint32_t outer) noexcept { toprope::machine::running_path = outer; }
