// While a stream is captured, what is put on it is kept instead of run. Running the capture submits it all again.
#pragma once

#include <string>

#include "runtime/stream.h"

namespace toprope::runtime {

struct Capture;

// Where in a capture an event was recorded.
struct CaptureMark {
    std::weak_ptr<Capture> capture;
    size_t step = 0;
};

// `submit` puts the task on the stream that runs it.
void capture_task(Stream& stream, std::string name, std::function<void(Stream&)> submit);
CaptureMark capture_mark(Stream& stream);
// Draws the stream into the mark's capture.
void capture_wait(Stream& stream, const CaptureMark& mark);

// Runs `release` once the work that has been put on the stream can no longer need what it frees.
void release_after_use(Stream& stream, std::function<void()> release);

void refuse_if_captured(const Stream& stream);
void refuse_if_any_is_captured(const void* context);
// For the calls that touch memory at once, which most captures forbid.
void refuse_if_unsafe();

}  // namespace toprope::runtime
