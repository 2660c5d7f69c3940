#include "operator_engine/bound_tiling.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/exit_status.h"
#include "machine/report.h"
#include "toprope/host/registration.h"

namespace toprope::operators {
namespace {

thread_local BoundTiling* running = nullptr;

// The program could read any other buffer before the object has been copied there.
[[noreturn]] void refuse_other_buffer() {
    machine::exit_with(kExitUnimplemented,
                       "SetDataPtr with a buffer other than the running tiling function's GetRawTilingData is not "
                       "implemented yet; call SaveToBuffer");
}

}  // namespace

BoundTiling::BoundTiling(std::span<char> buffer) : buffer_(buffer), outer_(std::exchange(running, this)) {}

BoundTiling::~BoundTiling() { running = outer_; }

void BoundTiling::bind(std::span<const char> object, char* destination) {
    const size_t offset = reinterpret_cast<uintptr_t>(destination) - reinterpret_cast<uintptr_t>(buffer_.data());
    if (offset > buffer_.size()) refuse_other_buffer();
    if (object.size() > buffer_.size() - offset)
        throw std::length_error("SetDataPtr is given less room than the tiling data takes");
    release(object);
    bindings_.push_back({object, destination});
}

// A struct and its first member share an address, so the size is part of the identity.
void BoundTiling::release(std::span<const char> object) {
    const auto found = std::ranges::find_if(bindings_, [&](const Binding& binding) {
        return binding.object.data() == object.data() && binding.object.size() == object.size();
    });
    if (found == bindings_.end()) return;
    std::ranges::copy(object, found->destination);
    bindings_.erase(found);
}

void BoundTiling::save_all() const {
    for (const Binding& binding : bindings_) std::ranges::copy(binding.object, binding.destination);
}

}  // namespace toprope::operators

void toprope::bind_tiling_data(const void* object, size_t bytes, void* buffer) {
    if (operators::running == nullptr) operators::refuse_other_buffer();
    operators::running->bind({static_cast<const char*>(object), bytes}, static_cast<char*>(buffer));
}

void toprope::release_tiling_data(const void* object, size_t bytes) {
    if (operators::running != nullptr) operators::running->release({static_cast<const char*>(object), bytes});
}
