#include "check/core_order.h"

#include <limits>

namespace toprope::check {
namespace {

constexpr Tick kNever = std::numeric_limits<Tick>::infinity();

}  // namespace

CoreOrder::CoreOrder(std::vector<Handover> handovers) {
    std::ranges::stable_sort(handovers, {}, &Handover::sent);
    for (const Handover& handover : handovers) routes_[handover.from][handover.to].handovers.push_back(handover);
    for (auto& [from, routes] : routes_) {
        for (auto& [to, route] : routes) {
            route.earliest.assign(route.handovers.size() + 1, kNever);
            for (size_t index = route.handovers.size(); index-- > 0;)
                route.earliest[index] = std::min(route.earliest[index + 1], route.handovers[index].received);
        }
    }
}

size_t CoreOrder::Route::first_from(Tick sent) const {
    return static_cast<size_t>(std::ranges::lower_bound(handovers, sent, {}, &Handover::sent) - handovers.begin());
}

Tick CoreOrder::Route::arrival(Pipe pipe, Tick tick) const {
    Tick best = kNever;
    for (size_t index = first_from(tick); earliest[index] < best; ++index) {
        if (handovers[index].covers[PipeOrder::index(pipe)] >= tick) best = std::min(best, handovers[index].received);
    }
    return best;
}

Tick CoreOrder::Route::arrival(Tick tick) const { return earliest[first_from(tick)]; }

bool CoreOrder::reaches_directly(const Moment& from, const Moment& to) const {
    const auto routes = routes_.find(from.core);
    if (routes == routes_.end()) return false;
    const auto route = routes->second.find(to.core);
    return route != routes->second.end() && route->second.arrival(from.pipe, from.tick) <= to.tick;
}

void CoreOrder::spread(Arrivals& arrivals) const {
    std::vector<CoreId> waiting;
    for (const auto& [core, tick] : arrivals) waiting.push_back(core);
    while (!waiting.empty()) {
        const auto routes = routes_.find(waiting.back());
        const Tick known_from = arrivals[waiting.back()];
        waiting.pop_back();
        if (routes == routes_.end()) continue;
        for (const auto& [to, route] : routes->second) {
            const Tick arrival = route.arrival(known_from);
            Tick& known = arrivals.try_emplace(to, kNever).first->second;
            if (arrival >= known) continue;
            known = arrival;
            waiting.push_back(to);
        }
    }
}

bool CoreOrder::reaches(const Moment& from, const Moment& to) {
    const auto routes = routes_.find(from.core);
    if (routes == routes_.end()) return false;
    Arrivals first;
    for (const auto& [core, route] : routes->second) first[core] = route.arrival(from.pipe, from.tick);
    const auto [entry, is_new] = spread_.try_emplace(first, first);
    if (is_new) spread(entry->second);
    const auto arrival = entry->second.find(to.core);
    return arrival != entry->second.end() && arrival->second <= to.tick;
}

bool CoreOrder::orders(const Moment& a_first, const Moment& a_last, const Moment& b_first, const Moment& b_last) {
    return reaches_directly(a_last, b_first) || reaches_directly(b_last, a_first) || reaches(a_last, b_first) ||
           reaches(b_last, a_first);
}

}  // namespace toprope::check
