// The life of a queue's buffers: free, held, queued, held, free.
#include <fmt/format.h>

#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/report.h"

namespace toprope::abi {
namespace {

using machine::Buffer;
using machine::Core;
using machine::core_at;
using machine::fault;
using machine::Handover;
using machine::place_of;
using Cause = Handover::Cause;
using State = Buffer::State;

std::span<Buffer> buffers_of(Core& core, const Queue& queue) {
    if (size_t{queue.first_slot} + queue.count > core.local.buffers.size()) return {};
    return {core.local.buffers.data() + queue.first_slot, queue.count};
}

Ref view_of(const Core& core, const Buffer& buffer, uint16_t slot) {
    return Ref::local(core.local.ub + buffer.begin, buffer.bytes, slot, buffer.lease);
}

// These calls run a dozen times a tile. Each calls out only as its last step, so that it need save no registers.
[[gnu::noinline]] Ref acquire_filled(Core& core, Ref tensor, Handoff pipes) {
    machine::acquire(core, {Handover::buffer(pipes.from, pipes.to, Cause::Filled, tensor.slot(), Site())});
    return tensor;
}

void acquire_emptied(Core& core, const Queue& queue, uint16_t slot) {
    machine::acquire(core, {Handover::buffer(queue.consumer, queue.producer, Cause::Emptied, slot, Site())});
}

[[gnu::noinline]] Ref note_allocated(Core& core, const Queue& queue, Ref tensor) {
    acquire_emptied(core, queue, tensor.slot());
    // What a held pipe has yet to do with the buffer's last contents comes later than this.
    if (!core.schedule.holds_any()) core.observers.tell(machine::TensorAllocated{core.local.buffers[tensor.slot()]});
    return tensor;
}

void change(Buffer& buffer, State state, Site site) {
    if (buffer.state != State::Plain) buffer.state = state;
    buffer.changed = site;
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

// In `problem`, {0} is the queue's number of buffers.
[[noreturn, gnu::cold, gnu::noinline]] void fail(Core& core, const Queue& queue, const char* call, const char* problem,
                                                 const char* remedy, Site site) {
    const std::span<Buffer> buffers = buffers_of(core, queue);
    if (buffers.empty()) {
        fault(core, Kind::QueueMisuse, site, fmt::format("{} is called on a queue that has no buffers", call),
              "call InitBuffer on it first");
    }
    Finding finding{Kind::QueueMisuse, place_of(site),
                    fmt::format("{} {}", call, fmt::format(fmt::runtime(problem), queue.count)), remedy};
    note_states(finding, buffers);
    fault(core, std::move(finding));
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_foreign(Core& core, const char* call, Site site) {
    fault(core, Kind::QueueMisuse, site, fmt::format("{} is given a tensor that no queue handed out", call),
          "pass the tensor that AllocTensor or DeQue returned");
}

[[gnu::always_inline]] inline Buffer& buffer_of(Core& core, Ref tensor, const char* call, Site site) {
    if (tensor.slot() >= core.local.buffers.size()) [[unlikely]]
        fail_foreign(core, call, site);
    return core.local.buffers[tensor.slot()];
}

// The chip goes on after these, usually with a flag out of step, so only a checker reports them.
[[gnu::cold]] void report_not_held(Core& core, const Buffer& buffer, Ref tensor, const char* call, Site site) {
    const auto describe = [&] {
        const bool queued = buffer.state == State::Queued && buffer.lease == tensor.lease();
        Finding finding{Kind::QueueMisuse, place_of(site),
                        fmt::format("{} is given {}, which {}", call, name_of(buffer),
                                    queued ? "is still in the queue" : "has been freed already"),
                        queued ? "take the tensor out with DeQue first" : "free each tensor once, after its last use"};
        note_states(finding, {&buffer, 1});
        return finding;
    };
    core.observers.tell(machine::Misuse{Kind::QueueMisuse, site, describe});
}

// Assumed: a queue of another direction sets another flag than the buffer's next AllocTensor waits for. It is only a
// warning, as the reference does not say what the chip does.
[[gnu::cold]] void report_foreign_free(Core& core, const Buffer& buffer, Site site) {
    const auto describe = [&] {
        return Finding{Kind::QueueMisuse, place_of(site),
                       fmt::format("FreeTensor is given {}, which belongs to another queue", name_of(buffer)),
                       "free a tensor with the queue that allocated it"};
    };
    if (buffer.state != State::Plain)
        core.observers.tell(machine::Misuse{Kind::QueueMisuse, site, describe, Site(), Severity::Warning});
}

// Published kernels do this and end on the chip. Assumed: the tensors still leave in order, and one that is put in
// again and again pushes the oldest entries out.
[[gnu::cold, gnu::noinline]] void report_full(Core& core, Queue& queue, Ref tensor, Site site) {
    const auto describe = [&] {
        Finding finding{Kind::QueueMisuse, place_of(site),
                        fmt::format("EnQue is called on a full queue, whose depth is {}", queue.depth),
                        "call DeQue first, or raise the queue's depth, its second template argument"};
        note_states(finding, buffers_of(core, queue));
        return finding;
    };
    if (queue.size == kMaxBuffers) fault(core, describe());
    machine::carry_on(core, site, describe);
    if (queue.ring[(queue.head + queue.size - 1) % kMaxBuffers] != tensor.slot()) return;
    queue.head = (queue.head + 1) % kMaxBuffers;
    --queue.size;
}

[[gnu::always_inline]] inline void check_is_held(Core& core, Ref tensor, const char* call, Site site) {
    const Buffer& buffer = buffer_of(core, tensor, call, site);
    if ((buffer.state == State::Held && buffer.lease == tensor.lease()) || buffer.state == State::Plain) return;
    report_not_held(core, buffer, tensor, call, site);
}

[[gnu::always_inline]] inline void put(Core& core, Queue& queue, Ref tensor, Site site) {
    Buffer& buffer = buffer_of(core, tensor, "EnQue", site);
    if (queue.depth != 0) {
        if (queue.size >= queue.depth) [[unlikely]]
            report_full(core, queue, tensor, site);
        queue.ring[(queue.head + queue.size++) % kMaxBuffers] = tensor.slot();
    }
    change(buffer, State::Queued, site);
}

[[gnu::noinline]] void enqueue_watched(Queue& queue, Ref tensor, Handoff pipes, Site site) {
    Core& core = *machine::running_core;
    check_is_held(core, tensor, "EnQue", site);
    put(core, queue, tensor, site);
    machine::release(core, {Handover::buffer(pipes.from, pipes.to, Cause::Filled, tensor.slot(), Site())});
}

[[gnu::noinline]] void free_watched(Queue& queue, Ref tensor, Site site) {
    Core& core = *machine::running_core;
    check_is_held(core, tensor, "FreeTensor", site);
    Buffer& buffer = core.local.buffers[tensor.slot()];
    change(buffer, State::Free, site);
    if (queue.consumer != buffer.consumer || queue.producer != buffer.producer) [[unlikely]]
        report_foreign_free(core, buffer, site);
    machine::release(core, {Handover::buffer(queue.consumer, queue.producer, Cause::Emptied, tensor.slot(), Site())});
}

}  // namespace

Ref alloc_tensor(Queue& queue, Site site) {
    Core& core = core_at(site);
    const std::span<Buffer> buffers = buffers_of(core, queue);
    size_t index = queue.next;
    for (size_t left = buffers.size(); left != 0; --left) {
        Buffer& buffer = buffers[index];
        const auto slot = static_cast<uint16_t>(queue.first_slot + index);
        if (++index == buffers.size()) index = 0;
        if (buffer.state != State::Free) continue;
        ++buffer.lease;
        const Ref tensor = view_of(core, buffer, slot);
        queue.next = static_cast<uint8_t>(index);
        change(buffer, State::Held, site);
        if (!core.is_watched) return tensor;
        return note_allocated(core, queue, tensor);
    }
    fail(core, queue, "AllocTensor", "would wait for ever: the queue has {0} buffer(s), and none is free",
         "call FreeTensor when a tensor has been used, or give InitBuffer more buffers", site);
}

void enqueue(Queue& queue, Ref tensor, Handoff pipes, Site site) {
    Core& core = core_at(site);
    if (core.is_watched) return enqueue_watched(queue, tensor, pipes, site);
    put(core, queue, tensor, site);
}

Ref dequeue(Queue& queue, Handoff pipes, Site site) {
    Core& core = core_at(site);
    if (queue.size == 0) [[unlikely]]
        fail(core, queue, "DeQue", "is called on an empty queue", "each DeQue needs an EnQue before it", site);
    const uint16_t slot = queue.ring[queue.head];
    Buffer& buffer = core.local.buffers[slot];
    const Ref tensor = view_of(core, buffer, slot);
    queue.head = (queue.head + 1) % kMaxBuffers;
    --queue.size;
    change(buffer, State::Held, site);
    if (!core.is_watched) return tensor;
    return acquire_filled(core, tensor, pipes);
}

void dequeue_in_place(Queue& queue, Ref tensor, Site site) {
    Core& core = core_at(site);
    Buffer& buffer = buffer_of(core, tensor, "DeQue", site);
    if (buffer.state != State::Queued) {
        fail(core, queue, "DeQue", "is given a tensor that is not in the queue", "each DeQue needs an EnQue before it",
             site);
    }
    change(buffer, State::Held, site);
    if (core.is_watched) acquire_filled(core, tensor, {queue.producer, queue.consumer});
}

void free_tensor(Queue& queue, Ref tensor, Site site) {
    Core& core = core_at(site);
    if (core.is_watched) return free_watched(queue, tensor, site);
    change(buffer_of(core, tensor, "FreeTensor", site), State::Free, site);
}

void drain_queue(Queue& queue, Site site) {
    Core& core = core_at(site);
    for (uint16_t index = 0; core.is_watched && index < buffers_of(core, queue).size(); ++index) {
        acquire_emptied(core, queue, queue.first_slot + index);
    }
}

bool has_idle_buffer(const Queue& queue, Site site) {
    return std::ranges::any_of(buffers_of(core_at(site), queue),
                               [](const Buffer& buffer) { return buffer.state == State::Free; });
}

int32_t& user_tag(Ref tensor, Site site) { return buffer_of(core_at(site), tensor, "A user tag call", site).tag; }

}  // namespace toprope::abi
