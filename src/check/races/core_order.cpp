#include "check/races/core_order.h"

#include <utility>

namespace toprope::check {
namespace {

constexpr Clock kNeverOnAnyPipe = [] {
    Clock clock{};
    clock.fill(kNever);
    return clock;
}();

bool covers(const CoreHandover& handover, const Moment& moment) {
    return handover.covers[PipeOrder::index(moment.pipe)] >= moment.tick;
}

}  // namespace

CoreOrder::CoreOrder(std::vector<CoreHandover> handovers) {
    std::ranges::stable_sort(handovers, {}, &CoreHandover::sent);
    for (const CoreHandover& handover : handovers) routes_[handover.from][handover.to].handovers.push_back(handover);
    for (auto& [from, routes] : routes_) {
        for (auto& [to, route] : routes) {
            route.earliest.assign(route.handovers.size() + 1, kNever);
            for (size_t index = route.handovers.size(); index-- > 0;)
                route.earliest[index] = std::min(route.earliest[index + 1], route.handovers[index].received);
        }
    }
}

size_t CoreOrder::Route::first_from(Tick sent) const {
    return static_cast<size_t>(std::ranges::lower_bound(handovers, sent, {}, &CoreHandover::sent) - handovers.begin());
}

template <class Carries>
Clock CoreOrder::Route::arrival(Tick sent, Carries&& carries) const {
    Clock best = kNeverOnAnyPipe;
    for (size_t index = first_from(sent); earliest[index] < std::ranges::max(best); ++index) {
        if (!carries(handovers[index])) continue;
        for (size_t pipe = 0; pipe < best.size(); ++pipe)
            best[pipe] = std::min(best[pipe], handovers[index].holds_from(pipe));
    }
    return best;
}

bool CoreOrder::reaches_directly(const Moment& from, const Moment& to) const {
    const auto routes = routes_.find(from.core);
    if (routes == routes_.end()) return false;
    const auto found = routes->second.find(to.core);
    if (found == routes->second.end()) return false;
    const Route& route = found->second;
    for (size_t index = route.first_from(from.tick); route.earliest[index] <= to.tick; ++index) {
        const CoreHandover& handover = route.handovers[index];
        if (covers(handover, from) && handover.holds_from(PipeOrder::index(to.pipe)) <= to.tick) return true;
    }
    return false;
}

void CoreOrder::spread(Arrivals& arrivals) const {
    std::vector<CoreId> waiting;
    for (const auto& [core, ticks] : arrivals) waiting.push_back(core);
    while (!waiting.empty()) {
        const auto routes = routes_.find(waiting.back());
        const Clock known_from = arrivals[waiting.back()];
        waiting.pop_back();
        if (routes == routes_.end()) continue;
        const auto is_sent_knowing = [&](const CoreHandover& handover) {
            return known_from[PipeOrder::index(handover.pipe)] <= handover.sent;
        };
        for (const auto& [to, route] : routes->second) {
            Clock& known = arrivals.try_emplace(to, kNeverOnAnyPipe).first->second;
            Clock earlier = route.arrival(std::ranges::min(known_from), is_sent_knowing);
            for (size_t pipe = 0; pipe < earlier.size(); ++pipe) earlier[pipe] = std::min(earlier[pipe], known[pipe]);
            if (std::exchange(known, earlier) != earlier) waiting.push_back(to);
        }
    }
}

bool CoreOrder::reaches(const Moment& from, const Moment& to) {
    const auto routes = routes_.find(from.core);
    if (routes == routes_.end()) return false;
    Arrivals first;
    for (const auto& [core, route] : routes->second)
        first[core] = route.arrival(from.tick, [&](const CoreHandover& handover) { return covers(handover, from); });
    const auto [entry, is_new] = spread_.try_emplace(first, first);
    if (is_new) spread(entry->second);
    const auto arrival = entry->second.find(to.core);
    return arrival != entry->second.end() && arrival->second[PipeOrder::index(to.pipe)] <= to.tick;
}

bool CoreOrder::orders(const Moment& a_first, const Moment& a_last, const Moment& b_first, const Moment& b_last) {
    return reaches_directly(a_last, b_first) || reaches_directly(b_last, a_first) || reaches(a_last, b_first) ||
           reaches(b_last, a_first);
}

}  // namespace toprope::check
