// Contexts: a device, and the streams that work on it.
#pragma once

#include <memory>

#include "runtime/stream.h"

namespace toprope::runtime {

struct Context {
    void* handle;
    int32_t device;
    bool is_primary;  // made by aclrtSetDevice
    std::shared_ptr<Stream> default_stream;
};

// The calling thread's. Refuses if it has none.
std::shared_ptr<Context> current_context();

}  // namespace toprope::runtime
