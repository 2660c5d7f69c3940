// For an object that owns threads. It is never destroyed, since they are never joined. A forked child has none of them,
// and starts again.
#pragma once

#include <pthread.h>

namespace toprope {

template <class T>
T& per_process() {
    static T* instance = [] {
        pthread_atfork(nullptr, nullptr, [] { instance = new T; });
        return new T;
    }();
    return *instance;
}

}  // namespace toprope
