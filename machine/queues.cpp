// The life of a queue's buffers: free, held, queued, held, free.
#include <fmt/format.h>

#include "machine/bounds.h"
#include "machine/report.h"

namespace toprope::abi {
namespace {

using machine::Buffer;
using machine::Core;
using machine::core_at;
using machine::fault;
using machine::place_of;
using machine::QueueEvent;
using State = Buffer::State;

std::span<Buffer> buffers_of(Core& core, const Queue& queue) {
    if (size_t{queue.first_slot} + queue.count > core.local.buffers.size()) return {};
    return {core.local.buffers.data() + queue.first_slot, queue.count};
}

Ref view_of(const Core& core, const Buffer& buffer, uint16_t slot) {
    return Ref::local(core.local.ub + buffer.begin, buffer.bytes, slot, buffer.lease);
}

void change(Core& core, uint16_t slot, State state, QueueEvent event, Handoff pipes, Site site) {
    Buffer& buffer = core.local.buffers[slot];
    if (buffer.state != State::Plain) buffer.state = state;
    buffer.changed = site;
    if (core.observer != nullptr) [[unlikely]]
        core.observer->queue(event, slot, pipes);
}

void note_states(Finding& finding, std::span<const Buffer> buffers) {
    for (const Buffer& buffer : buffers.first(std::min<size_t>(buffers.size(), 4))) {
        if (buffer.changed.file() == nullptr) continue;
        const char* what = buffer.state == State::Queued ? "was put in the queue here"
                           : buffer.state == State::Held ? "has been in use since here"
                                                         : "was freed here";
        finding.notes.push_back({place_of(buffer.changed), fmt::format("{} {}", name_of(buffer), what)});
    }
}

// In `problem`, {0} is the queue's number of buffers and {1} its depth.
[[noreturn, gnu::cold, gnu::noinline]] void fail(Core& core, const Queue& queue, const char* call, const char* problem,
                                                 const char* remedy, Site site) {
    const std::span<Buffer> buffers = buffers_of(core, queue);
    if (buffers.empty()) {
        fault(core, Kind::QueueMisuse, site, fmt::format("{} is called on a queue that has no buffers", call),
              "call InitBuffer on it first");
    }
    Finding finding{Kind::QueueMisuse, place_of(site),
                    fmt::format("{} {}", call, fmt::format(fmt::runtime(problem), queue.count, queue.depth)), remedy};
    note_states(finding, buffers);
    fault(core, std::move(finding));
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_foreign(Core& core, const char* call, Site site) {
    fault(core, Kind::QueueMisuse, site, fmt::format("{} is given a tensor that no queue handed out", call),
          "pass the tensor that AllocTensor or DeQue returned");
}

Buffer& buffer_of(Core& core, Ref tensor, const char* call, Site site) {
    if (tensor.slot() >= core.local.buffers.size()) [[unlikely]]
        fail_foreign(core, call, site);
    return core.local.buffers[tensor.slot()];
}

// The chip goes on after these, usually with a flag out of step, so only a checker reports them.
[[gnu::cold]] void report_not_held(Core& core, const Buffer& buffer, Ref tensor, const char* call, Site site) {
    const bool queued = buffer.state == State::Queued && buffer.lease == tensor.lease();
    Finding finding{Kind::QueueMisuse, place_of(site),
                    fmt::format("{} is given {}, which {}", call, name_of(buffer),
                                queued ? "is still in the queue" : "has been freed already"),
                    queued ? "take the tensor out with DeQue first" : "free each tensor once, after its last use"};
    note_states(finding, {&buffer, 1});
    core.observer->misuse(std::move(finding));
}

void check_is_held(Core& core, const Buffer& buffer, Ref tensor, const char* call, Site site) {
    if (buffer.state == State::Plain || (buffer.state == State::Held && buffer.lease == tensor.lease())) return;
    report_not_held(core, buffer, tensor, call, site);
}

}  // namespace

Ref alloc_tensor(Queue& queue, Site site) {
    Core& core = core_at(site);
    const std::span<Buffer> buffers = buffers_of(core, queue);
    for (size_t tried = 0; tried < buffers.size(); ++tried) {
        const uint8_t index = queue.next;
        queue.next = index + 1 == queue.count ? 0 : index + 1;
        Buffer& buffer = buffers[index];
        if (buffer.state != State::Free) continue;
        const auto slot = static_cast<uint16_t>(queue.first_slot + index);
        ++buffer.lease;
        change(core, slot, State::Held, QueueEvent::Alloc, {queue.consumer, queue.producer}, site);
        return view_of(core, buffer, slot);
    }
    fail(core, queue, "AllocTensor", "would wait for ever: the queue has {0} buffer(s), and none is free",
         "call FreeTensor when a tensor has been used, or give InitBuffer more buffers", site);
}

void enqueue(Queue& queue, Ref tensor, Handoff pipes, Site site) {
    Core& core = core_at(site);
    const Buffer& buffer = buffer_of(core, tensor, "EnQue", site);
    if (core.observer != nullptr) [[unlikely]]
        check_is_held(core, buffer, tensor, "EnQue", site);
    if (queue.depth != 0) {
        if (queue.size == queue.depth) [[unlikely]] {
            fail(core, queue, "EnQue", "is called on a full queue, whose depth is {1}",
                 "call DeQue first, or raise the queue's depth, its second template argument", site);
        }
        queue.ring[(queue.head + queue.size++) % kMaxBuffers] = tensor.slot();
    }
    change(core, tensor.slot(), State::Queued, QueueEvent::Enqueue, pipes, site);
}

Ref dequeue(Queue& queue, Handoff pipes, Site site) {
    Core& core = core_at(site);
    if (queue.size == 0) [[unlikely]]
        fail(core, queue, "DeQue", "is called on an empty queue", "each DeQue needs an EnQue before it", site);
    const uint16_t slot = queue.ring[queue.head];
    queue.head = (queue.head + 1) % kMaxBuffers;
    --queue.size;
    change(core, slot, State::Held, QueueEvent::Dequeue, pipes, site);
    return view_of(core, core.local.buffers[slot], slot);
}

void dequeue_in_place(Queue& queue, Ref tensor, Site site) {
    Core& core = core_at(site);
    if (buffer_of(core, tensor, "DeQue", site).state != State::Queued) {
        fail(core, queue, "DeQue", "is given a tensor that is not in the queue", "each DeQue needs an EnQue before it",
             site);
    }
    change(core, tensor.slot(), State::Held, QueueEvent::Dequeue, {queue.producer, queue.consumer}, site);
}

void free_tensor(Queue& queue, Ref tensor, Site site) {
    Core& core = core_at(site);
    const Buffer& buffer = buffer_of(core, tensor, "FreeTensor", site);
    if (core.observer != nullptr) [[unlikely]]
        check_is_held(core, buffer, tensor, "FreeTensor", site);
    change(core, tensor.slot(), State::Free, QueueEvent::Free, {queue.consumer, queue.producer}, site);
}

void drain_queue(Queue& queue, Site site) {
    Core& core = core_at(site);
    for (uint16_t index = 0; core.observer != nullptr && index < buffers_of(core, queue).size(); ++index) {
        core.observer->queue(QueueEvent::Drain, queue.first_slot + index, {queue.consumer, queue.producer});
    }
}

bool has_idle_buffer(const Queue& queue, Site site) {
    return std::ranges::any_of(buffers_of(core_at(site), queue),
                               [](const Buffer& buffer) { return buffer.state == State::Free; });
}

int32_t& user_tag(Ref tensor, Site site) { return buffer_of(core_at(site), tensor, "A user tag call", site).tag; }

}  // namespace toprope::abi
