#include "check/races/stream_clock.h"

#include <algorithm>

namespace toprope::check {

bool StreamClock::covers(TaskId task) const {
    const Node* node = root_.get();
    for (uint32_t rest = task.stream; rest != 0 && node != nullptr; rest = (rest - 1) / kBranches)
        node = node->branches[(rest - 1) % kBranches].get();
    return task.ticket <= (node != nullptr ? node->ticket : 0);
}

StreamClock::Tree StreamClock::with(const Tree& tree, TaskId task) {
    Node node = tree ? *tree : Node{};
    if (task.stream == 0) {
        node.ticket = std::max(node.ticket, task.ticket);
    } else {
        Tree& branch = node.branches[(task.stream - 1) % kBranches];
        branch = with(branch, {(task.stream - 1) / kBranches, task.ticket});
    }
    return tree && node == *tree ? tree : std::make_shared<const Node>(std::move(node));
}

StreamClock::Tree StreamClock::joined(const Tree& one, const Tree& other) {
    if (!one || !other || one == other) return one ? one : other;
    Node node{std::max(one->ticket, other->ticket), {}};
    for (uint32_t digit = 0; digit < kBranches; ++digit)
        node.branches[digit] = joined(one->branches[digit], other->branches[digit]);
    return node == *other ? other : node == *one ? one : std::make_shared<const Node>(std::move(node));
}

}  // namespace toprope::check
