#include "common/chip.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "common/exit_status.h"
#include "common/text.h"

namespace toprope {
namespace {

constexpr uint32_t kKiB = 1024;
constexpr uint64_t kMiB = uint64_t{kKiB} * kKiB;
constexpr uint64_t kGiB = kMiB * kKiB;

constexpr Architecture kDav2201{.name = "dav-2201",
                                .npu_arch = 2201,
                                .cce_aicore = 220,
                                .ub_bytes = 192 * kKiB,
                                .ub_reserved_bytes = 8 * kKiB,
                                .l1_bytes = 512 * kKiB,
                                .l0a_bytes = 64 * kKiB,
                                .l0b_bytes = 64 * kKiB,
                                .l0c_bytes = 128 * kKiB,
                                .bias_bytes = kKiB,
                                .fixpipe_bytes = 2 * kKiB,
                                .l2_bytes_per_cycle = 110,
                                .memory_bytes_per_cycle = 32,
                                .event_ids = 8,
                                .system_clock_mhz = 50};

constexpr Chip kChips[] = {
    {"Ascend910B1", &kDav2201, 24, 48, 1850, 192 * kMiB, 64 * kGiB},
    {"Ascend910B2", &kDav2201, 24, 48, 1800, 192 * kMiB, 64 * kGiB},
    {"Ascend910B2C", &kDav2201, 24, 48, 1800, 192 * kMiB, 64 * kGiB},  // assumed: the memory of a 910B2
    {"Ascend910B3", &kDav2201, 20, 40, 1800, 192 * kMiB, 64 * kGiB},
    {"Ascend910B4", &kDav2201, 20, 40, 1500, 96 * kMiB, 32 * kGiB},
    {"Ascend910B4-1", &kDav2201, 20, 40, 1500, 168 * kMiB, 32 * kGiB},
    {"Ascend910_9362", &kDav2201, 20, 40, 1500, 168 * kMiB, 64 * kGiB},
    {"Ascend910_9363", &kDav2201, 20, 40, 1500, 168 * kMiB, 32 * kGiB},
    {"Ascend910_9372", &kDav2201, 20, 40, 1800, 192 * kMiB, 64 * kGiB},
    {"Ascend910_9381", &kDav2201, 24, 48, 1800, 192 * kMiB, 64 * kGiB},
    {"Ascend910_9382", &kDav2201, 24, 48, 1800, 192 * kMiB, 64 * kGiB},
    {"Ascend910_9391", &kDav2201, 24, 48, 1850, 192 * kMiB, 64 * kGiB},
    {"Ascend910_9392", &kDav2201, 24, 48, 1850, 192 * kMiB, 64 * kGiB},
};

// Real, and not implemented yet.
constexpr std::string_view kOtherFamilies[] = {"ascend310", "ascend950", "ascend910a", "ascend910p", "kirin"};
constexpr std::string_view kOtherArchitectures[] = {"dav-1001", "dav-2002", "dav-3002", "dav-3003",
                                                    "dav-3113", "dav-3510", "dav-5102"};

}  // namespace

std::span<const Chip> chips() { return kChips; }

const Chip& default_chip() { return kChips[0]; }

const Chip& chip_named(std::string_view name) {
    const std::string wanted = lower_case(name);
    std::string known;
    for (const Chip& chip : kChips) {
        if (lower_case(chip.name) == wanted) return chip;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", chip.name);
    }
    const bool real = wanted == "ascend910b" ||
                      std::ranges::any_of(kOtherFamilies, [&](auto family) { return wanted.starts_with(family); });
    if (real) throw Failure(kExitUnimplemented, fmt::format("the chip {} is not implemented yet; use {}", name, known));
    throw Failure(kExitUsage, fmt::format("unknown chip '{}'; use {}", name, known));
}

const Chip& first_chip_of(std::string_view architecture) {
    const std::string wanted = lower_case(architecture);
    for (const Chip& chip : kChips) {
        if (chip.architecture->name == wanted) return chip;
    }
    if (is_one_of(wanted, kOtherArchitectures)) {
        throw Failure(kExitUnimplemented,
                      fmt::format("the architecture {} is not implemented yet; use {}", architecture, kDav2201.name));
    }
    throw Failure(kExitUsage, fmt::format("unknown architecture '{}'; use {}", architecture, kDav2201.name));
}

}  // namespace toprope
