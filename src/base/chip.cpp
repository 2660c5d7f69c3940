#include "base/chip.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/exit_status.h"
#include "base/text.h"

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

// Assumed for these two: the system clock of A2. The 310P has no bias table or fixpipe buffer of its own; Matmul is
// lent those of the 310B.
constexpr Architecture kDav2002{.name = "dav-2002",
                                .npu_arch = 2002,
                                .cce_aicore = 200,
                                .ub_bytes = 256 * kKiB,
                                .ub_reserved_bytes = 8 * kKiB,
                                .l1_bytes = 1024 * kKiB,
                                .l0a_bytes = 64 * kKiB,
                                .l0b_bytes = 64 * kKiB,
                                .l0c_bytes = 256 * kKiB,
                                .bias_bytes = kKiB,
                                .fixpipe_bytes = 2 * kKiB,
                                .l2_bytes_per_cycle = 114,
                                .memory_bytes_per_cycle = 17,
                                .event_ids = 8,
                                .system_clock_mhz = 50,
                                .has_combined_cores = true};

constexpr Architecture kDav3002{.name = "dav-3002",
                                .npu_arch = 3002,
                                .cce_aicore = 300,
                                .ub_bytes = 248 * kKiB,
                                .ub_reserved_bytes = 0,
                                .l1_bytes = 1024 * kKiB,
                                .l0a_bytes = 64 * kKiB,
                                .l0b_bytes = 64 * kKiB,
                                .l0c_bytes = 128 * kKiB,
                                .bias_bytes = kKiB,
                                .fixpipe_bytes = 2 * kKiB,
                                .l2_bytes_per_cycle = 256,
                                .memory_bytes_per_cycle = 17,
                                .event_ids = 8,
                                .system_clock_mhz = 50,
                                .has_combined_cores = true};

constexpr Architecture kDav3510{.name = "dav-3510",
                                .npu_arch = 3510,
                                .cce_aicore = 310,
                                .ub_bytes = 256 * kKiB,
                                .ub_reserved_bytes = 8 * kKiB,
                                .l1_bytes = 512 * kKiB,
                                .l0a_bytes = 64 * kKiB,
                                .l0b_bytes = 64 * kKiB,
                                .l0c_bytes = 256 * kKiB,
                                .bias_bytes = 4 * kKiB,
                                .fixpipe_bytes = 4 * kKiB,
                                .l2_bytes_per_cycle = 100,
                                .memory_bytes_per_cycle = 31,
                                .event_ids = 8,
                                .system_clock_mhz = 1000,
                                .has_registers = true,
                                .waits_by_pipe = true};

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
    {"Ascend310P3", &kDav2002, 8, 8, 1060, 16 * kMiB, 24'000'000'000, 7},
    {"Ascend310P1", &kDav2002, 8, 8, 1060, 16 * kMiB, 24'000'000'000, 7},  // assumed: the figures of a 310P3
    {"Ascend310B1", &kDav3002, 1, 1, 1224, 4 * kMiB, 32 * kGiB},
    {"Ascend310B4", &kDav3002, 1, 1, 500, 4 * kMiB, 32 * kGiB},  // assumed: the memory of a 310B1
    {"Ascend950PR_9589", &kDav3510, 32, 64, 1650, 128 * kMiB, 128 * kGiB},
    {"Ascend950PR_9579", &kDav3510, 28, 56, 1650, 128 * kMiB, 128 * kGiB},
    {"Ascend950PR_957b", &kDav3510, 28, 56, 1650, 112 * kMiB, 112 * kGiB},
    {"Ascend950PR_9599", &kDav3510, 36, 72, 1800, 128 * kMiB, 128 * kGiB},
    {"Ascend950DT_9581", &kDav3510, 32, 64, 1650, 128 * kMiB, 144 * kGiB},
    {"Ascend950DT_9571", &kDav3510, 28, 56, 1650, 128 * kMiB, 144 * kGiB},
    {"Ascend950DT_9591", &kDav3510, 36, 72, 1800, 128 * kMiB, 144 * kGiB},
};

constexpr std::string_view kFamilies[] = {"ascend910b", "ascend910_93", "ascend310p", "ascend310b",
                                          "ascend950",  "ascend950pr",  "ascend950dt"};
constexpr std::string_view kArchitectureNames = "dav-2201, dav-2002, dav-3002 or dav-3510";

// Real, and not implemented yet.
constexpr std::string_view kOtherFamilies[] = {"ascend310", "ascend950", "ascend910a", "ascend910p", "kirin"};
constexpr std::string_view kOtherArchitectures[] = {"dav-1001", "dav-3003", "dav-3113", "dav-5102"};

}  // namespace

std::span<const Chip> chips() { return kChips; }

const Chip& default_chip() { return kChips[0]; }

const Chip& chip_named(std::string_view name) {
    const std::string wanted = lower_case(name);
    std::string known;
    for (const Chip& chip : kChips) {
        const std::string candidate = lower_case(chip.name);
        if (candidate == wanted || (is_one_of(wanted, kFamilies) && candidate.starts_with(wanted))) return chip;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", chip.name);
    }
    const bool real = wanted == "ascend910" ||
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
        throw Failure(kExitUnimplemented, fmt::format("the architecture {} is not implemented yet; use {}",
                                                      architecture, kArchitectureNames));
    }
    throw Failure(kExitUsage, fmt::format("unknown architecture '{}'; use {}", architecture, kArchitectureNames));
}

}  // namespace toprope
