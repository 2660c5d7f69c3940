// What a task may rely on having finished.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace toprope::check {

struct TaskId {
    uint32_t stream;  // numbered from 0
    uint64_t ticket;
};

// For each stream: its tasks up to this ticket have finished. Clocks share what they have in common, so a copy is free,
// and a join costs as much as the two differ.
class StreamClock {
public:
    bool covers(TaskId task) const;
    void add(TaskId task) { root_ = with(root_, task); }
    void join(const StreamClock& other) { root_ = joined(root_, other.root_); }

    // True only for copies.
    bool operator==(const StreamClock&) const = default;

private:
    static constexpr uint32_t kBranches = 4;

    // The digits of a stream's number lead to its node.
    struct Node;
    using Tree = std::shared_ptr<const Node>;
    struct Node {
        uint64_t ticket = 0;
        std::array<Tree, kBranches> branches;

        bool operator==(const Node&) const = default;
    };

    static Tree with(const Tree& tree, TaskId task);
    static Tree joined(const Tree& one, const Tree& other);

    Tree root_;
};

// The two clocks stay apart, since the host's changes for every stream at once.
struct Knowledge {
    StreamClock from_host;
    StreamClock from_waits{};
    TaskId own{UINT32_MAX, 0};  // none for the host

    bool covers(TaskId task) const {
        return task.stream == own.stream ? task.ticket <= own.ticket
                                         : from_host.covers(task) || from_waits.covers(task);
    }
};

}  // namespace toprope::check
