// Contexts: a device, and the streams that work on it.
#pragma once

#include <memory>

#include "runtime/stream.h"

namespace toprope::runtime {

struct Context {
    void* handle;
    machine::Device& device;
    bool is_primary;  // made by aclrtSetDevice
    std::shared_ptr<Stream> default_stream;
};

// The calling thread's. Refuses if it has none.
std::shared_ptr<Context> current_context();
// Its device, or the first where it has none: CPU mode and a chip's name need no context.
machine::Device& current_device();
// The stream that a call names; null means the current context's default.
std::shared_ptr<Stream> stream_named(aclrtStream handle);

}  // namespace toprope::runtime
