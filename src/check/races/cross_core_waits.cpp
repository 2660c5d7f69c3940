#include "check/races/cross_core_waits.h"

#include <utility>

namespace toprope::check {

void CrossCoreWaits::clear() {
    if (!std::exchange(is_used_, false)) return;
    by_pipe_ = {};
    known_ = {};
}

void CrossCoreWaits::learn(size_t pipe, const BlockClocks& covers) {
    for (size_t member = 0; member < covers.size(); ++member) PipeOrder::join(known_[pipe][member], covers[member]);
}

std::shared_ptr<const Clock> CrossCoreWaits::add(Pipe pipe, Tick tick, const BlockClocks& covers) {
    is_used_ = true;
    if (pipe == Pipe::S) {
        for (size_t to = 0; to < abi::kPipeCount; ++to) learn(to, covers);
        return nullptr;
    }
    auto holds = std::make_shared<Clock>();
    holds->fill(kNever);
    by_pipe_[PipeOrder::index(pipe)].waits.push_back({tick, covers, holds});
    return holds;
}

const CrossCoreWaits::Wait* CrossCoreWaits::next_to_pass(const PipeOrder& order, size_t from, size_t to) const {
    const auto& [waits, passed] = by_pipe_[from];
    if (passed[to] == waits.size()) return nullptr;
    const Wait& wait = waits[passed[to]];
    const auto pipe = static_cast<Pipe>(to);
    return to == from || pipe == Pipe::All || order.known(pipe)[from] >= wait.tick ? &wait : nullptr;
}

bool CrossCoreWaits::can_pass_on(const PipeOrder& order) const {
    for (size_t from = 0; from < abi::kPipeCount; ++from) {
        for (size_t to = 0; to < abi::kPipeCount; ++to) {
            if (next_to_pass(order, from, to) != nullptr) return true;
        }
    }
    return false;
}

void CrossCoreWaits::pass_on(const PipeOrder& order) {
    for (size_t from = 0; from < abi::kPipeCount; ++from) {
        for (size_t to = 0; to < abi::kPipeCount; ++to) {
            while (const Wait* const wait = next_to_pass(order, from, to)) {
                (*wait->holds)[to] = order.now() + 1;
                learn(to, wait->covers);
                ++by_pipe_[from].passed[to];
            }
        }
    }
}

}  // namespace toprope::check
