// The objects that ACL hands out as opaque pointers. A handle is never reused, so a stale one is always recognised.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/status.h"

namespace toprope::runtime {

inline void* new_handle() {
    static std::atomic<uintptr_t> next{uintptr_t{0xAC1} << 32U};
    return reinterpret_cast<void*>(next += 16);
}

template <class T>
class Handles {
public:
    Handles(const char* noun, aclError unknown_status) : noun_(noun), unknown_status_(unknown_status) {}

    void add(const void* handle, std::shared_ptr<T> object) {
        const std::scoped_lock lock(mutex_);
        objects_.emplace(handle, std::move(object));
    }

    void* add(std::shared_ptr<T> object) {
        void* const handle = new_handle();
        add(handle, std::move(object));
        return handle;
    }

    std::shared_ptr<T> find(const void* handle) const {
        const std::scoped_lock lock(mutex_);
        const auto found = objects_.find(handle);
        return found == objects_.end() ? nullptr : found->second;
    }

    std::shared_ptr<T> get(const void* handle) const {
        if (handle == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the {} is null", noun_);
        std::shared_ptr<T> object = find(handle);
        if (!object) refuse(unknown_status_, "the {} was never created, or has been destroyed", noun_);
        return object;
    }

    // Returns whether it was there.
    bool remove(const void* handle) {
        std::shared_ptr<T> destroyed_outside_the_lock = find(handle);
        const std::scoped_lock lock(mutex_);
        return objects_.erase(handle) != 0;
    }

    std::vector<std::shared_ptr<T>> all() const {
        const std::scoped_lock lock(mutex_);
        std::vector<std::shared_ptr<T>> objects;
        objects.reserve(objects_.size());
        for (const auto& [handle, object] : objects_) objects.push_back(object);
        return objects;
    }

private:
    const char* noun_;
    aclError unknown_status_;
    mutable std::mutex mutex_;
    std::unordered_map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace toprope::runtime
