#pragma once

#include <memory>
#include <vector>

namespace toprope::test {

// For an object of the C interface that a test passes around freely.
template <class T, class Destroy>
T* destroyed_at_exit(T* object, Destroy destroy) {
    static std::vector<std::unique_ptr<T, Destroy>> owned;
    return owned.emplace_back(object, destroy).get();
}

}  // namespace toprope::test
