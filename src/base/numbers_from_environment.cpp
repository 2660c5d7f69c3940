#include "base/numbers_from_environment.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/exit_status.h"
#include "base/text.h"

namespace toprope {

uint32_t number_from_environment(const char* variable, uint32_t least, uint32_t most, uint32_t fallback) {
    const std::string text = environment(variable);
    if (text.empty()) return fallback;
    const auto value = parse_integer(trim(text));
    if (!value || *value < least || *value > most)
        throw Failure(kExitUsage,
                      fmt::format("{} is '{}'; it must be a number from {} to {}", variable, text, least, most));
    return static_cast<uint32_t>(*value);
}

uint32_t device_count() {
    constexpr uint32_t kMost = 64;
    // torchrun gives each of its ranks a device.
    const long long ranks = parse_integer(environment("LOCAL_WORLD_SIZE")).value_or(1);
    return number_from_environment("TOPROPE_DEVICES", 1, kMost, std::clamp<long long>(ranks, 1, kMost));
}

}  // namespace toprope
