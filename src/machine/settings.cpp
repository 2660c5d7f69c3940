#include "machine/settings.h"

#include <sched.h>

#include <atomic>
#include <string>

#include "base/exit_status.h"
#include "base/journal.h"
#include "base/numbers_from_environment.h"
#include "base/text.h"
#include "machine/report.h"
#include "toprope/abi/launch.h"
#include "toprope/host/registration.h"

namespace toprope::machine {
namespace {

std::atomic<const char*> built_for{nullptr};
std::atomic<const char*> package_built_for{nullptr};

template <class Read>
decltype(auto) or_exit(const Read& read) {
    try {
        return read();
    } catch (const Failure& failure) {
        exit_with(failure.status(), failure.what());
    }
}

uint32_t number_in(const char* variable, uint32_t least, uint32_t most, uint32_t fallback) {
    return or_exit([&] { return number_from_environment(variable, least, most, fallback); });
}

uint32_t usable_cpus() {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<uint32_t>(CPU_COUNT(&cpus)) : 1;
}

const Chip& choose_chip() {
    std::string name = environment("TOPROPE_SOC");
    if (name.empty() && built_for != nullptr) name = built_for.load();
    if (name.empty() && package_built_for != nullptr) name = package_built_for.load();
    return or_exit([&]() -> const Chip& { return name.empty() ? default_chip() : chip_named(name); });
}

constexpr int64_t kNoSeed = -1;

std::atomic<int64_t>& kept_seed() {
    static std::atomic<int64_t> seed =
        environment(kSeedVariable).empty() ? kNoSeed : number_in(kSeedVariable, 0, UINT32_MAX, 0);
    return seed;
}

}  // namespace

const Settings& settings() {
    static const Settings chosen{
        .threads = number_in("TOPROPE_THREADS", 1, 1024, usable_cpus()),
        .devices = or_exit(device_count),
        .stall_limit = std::chrono::milliseconds(number_in("TOPROPE_STALL_MS", 1, 86'400'000, 3000)),
        .saturates = number_in("TOPROPE_SATURATE", 0, 1, 0) != 0,
    };
    return chosen;
}

const Chip& chosen_chip() {
    static const Chip& chosen = choose_chip();
    return chosen;
}

Seed current_seed() {
    const int64_t seed = kept_seed().load(std::memory_order_relaxed);
    // To follow values, the checker needs each instruction to take effect before the next.
    return seed == kNoSeed || is_non_finite_check_requested() ? Seed() : Seed(static_cast<uint32_t>(seed));
}

void set_seed(Seed seed) { kept_seed() = seed ? int64_t{*seed} : kNoSeed; }

}  // namespace toprope::machine

bool toprope::abi::prefer_chip(const char* name) {
    static const std::string first = name;  // the caller's library may be unloaded
    machine::built_for = first.c_str();
    return true;
}

void toprope::register_package_chip(const char* chip) {
    static const std::string first = chip;
    machine::package_built_for = first.c_str();
}
