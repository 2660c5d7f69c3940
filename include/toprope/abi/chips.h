// The one table of chips, which the headers, the compiler, the machine, the runtime and the profiler all read. The
// figures are the vendor's published ones; none was measured by this project.
#pragma once

#include "toprope/abi/architecture.h"

// ROW(__NPU_ARCH__, the names that it declares, its chips, the other columns of an Architecture)
// CHIP(name, family, cube cores, vector cores, MHz, bytes of L2, bytes of memory[, vector cores beside combined ones])
// The first chip is the default, and the first of a row or a family stands for it.
// clang-format off
#define TOPROPE_CHIP_TABLE(ROW, CHIP)                                                                                  \
    ROW(2201, 0,                                                                                                       \
        CHIP("Ascend910B1", "ascend910b", 24, 48, 1850, 192 * kMiB, 64 * kGiB)                                         \
        CHIP("Ascend910B2", "ascend910b", 24, 48, 1800, 192 * kMiB, 64 * kGiB)                                         \
        CHIP("Ascend910B2C", "ascend910b", 24, 48, 1800, 192 * kMiB, 64 * kGiB) /* assumed: a 910B2's memory */        \
        CHIP("Ascend910B3", "ascend910b", 20, 40, 1800, 192 * kMiB, 64 * kGiB)                                         \
        CHIP("Ascend910B4", "ascend910b", 20, 40, 1500, 96 * kMiB, 32 * kGiB)                                          \
        CHIP("Ascend910B4-1", "ascend910b", 20, 40, 1500, 168 * kMiB, 32 * kGiB)                                       \
        CHIP("Ascend910_9362", "ascend910_93", 20, 40, 1500, 168 * kMiB, 64 * kGiB)                                    \
        CHIP("Ascend910_9363", "ascend910_93", 20, 40, 1500, 168 * kMiB, 32 * kGiB)                                    \
        CHIP("Ascend910_9372", "ascend910_93", 20, 40, 1800, 192 * kMiB, 64 * kGiB)                                    \
        CHIP("Ascend910_9381", "ascend910_93", 24, 48, 1800, 192 * kMiB, 64 * kGiB)                                    \
        CHIP("Ascend910_9382", "ascend910_93", 24, 48, 1800, 192 * kMiB, 64 * kGiB)                                    \
        CHIP("Ascend910_9391", "ascend910_93", 24, 48, 1850, 192 * kMiB, 64 * kGiB)                                    \
        CHIP("Ascend910_9392", "ascend910_93", 24, 48, 1850, 192 * kMiB, 64 * kGiB),                                   \
        .name = "dav-2201", .core_name = "dav-c220", .cce_aicore = 220, .ub_bytes = 192 * kKiB,                        \
        .ub_reserved_bytes = 8 * kKiB, .l1_bytes = 512 * kKiB, .l0c_bytes = 128 * kKiB, .l2_bytes_per_cycle = 110,     \
        .memory_bytes_per_cycle = 32, .rates = RatesFrom::A2, .row_calls = RowCalls::Full,                             \
        .limits_scalar_arithmetic = true, .most_frame_bytes = 32 * kKiB, .estimates_reciprocals = true,                \
        .has_scatter = false)                                                                                          \
    /* Assumed: A2's system clock and estimates. It has no bias table or fixpipe buffer; Matmul is lent A2's. */       \
    ROW(2002, 0,                                                                                                       \
        CHIP("Ascend310P3", "ascend310p", 8, 8, 1060, 16 * kMiB, 24 * kGB, 7)                                          \
        CHIP("Ascend310P1", "ascend310p", 8, 8, 1060, 16 * kMiB, 24 * kGB, 7), /* assumed: a 310P3's figures */        \
        .name = "dav-2002", .core_name = "dav-m200", .cce_aicore = 200, .ub_bytes = 256 * kKiB,                        \
        .ub_reserved_bytes = 8 * kKiB, .l1_bytes = 1024 * kKiB, .l0c_bytes = 256 * kKiB, .l2_bytes_per_cycle = 114,    \
        .memory_bytes_per_cycle = 17, .rates = RatesFrom::A2WithOwnMemory, .row_calls = RowCalls::Basic,               \
        .has_combined_cores = true, .estimates_reciprocals = true, .transposes_without_scratch = true,                 \
        .has_proposals = true, .has_block_padding = true, .has_index_sort = false, .has_fixpipe = false,               \
        .has_window_walks = true, .sums_in_half = true, .most_streams = 1024, .most_events = 1023,                     \
        .has_full_stream_calls = false)                                                                                \
    /* Assumed: A2's system clock. A published operator has bfloat16_t calls in a branch that it never takes. */       \
    ROW(3002, TOPROPE_DECLARES_AnyTypes,                                                                               \
        CHIP("Ascend310B1", "ascend310b", 1, 1, 1224, 4 * kMiB, 32 * kGiB)                                             \
        CHIP("Ascend310B4", "ascend310b", 1, 1, 500, 4 * kMiB, 32 * kGiB), /* assumed: a 310B1's memory */             \
        .name = "dav-3002", .core_name = "dav-m300", .cce_aicore = 300, .ub_bytes = 248 * kKiB,                        \
        .ub_reserved_bytes = 0, .l1_bytes = 1024 * kKiB, .l0c_bytes = 128 * kKiB, .l2_bytes_per_cycle = 256,           \
        .memory_bytes_per_cycle = 17, .rates = RatesFrom::A2WithOwnMemory, .row_calls = RowCalls::SoftmaxOnly,         \
        .has_combined_cores = true, .estimates_reciprocals = true, .masks_comparisons = true,                          \
        .fills_masked_results = true, .has_short_offsets = true, .has_more_integers = true, .most_streams = 512,       \
        .captures_streams = false, .has_full_stream_calls = false, .shares_memory_with_host = true)                    \
    ROW(3510, TOPROPE_DECLARES_Registers | TOPROPE_DECLARES_Threads | TOPROPE_DECLARES_TileLoads |                     \
              TOPROPE_DECLARES_CopyLoops | TOPROPE_DECLARES_Mutexes | TOPROPE_DECLARES_WideTypes,                      \
        CHIP("Ascend950PR_9589", "ascend950", 32, 64, 1650, 128 * kMiB, 128 * kGiB)                                    \
        CHIP("Ascend950PR_9579", "ascend950", 28, 56, 1650, 128 * kMiB, 128 * kGiB)                                    \
        CHIP("Ascend950PR_957b", "ascend950", 28, 56, 1650, 112 * kMiB, 112 * kGiB)                                    \
        CHIP("Ascend950PR_9599", "ascend950", 36, 72, 1800, 128 * kMiB, 128 * kGiB)                                    \
        CHIP("Ascend950DT_9581", "ascend950", 32, 64, 1650, 128 * kMiB, 144 * kGiB)                                    \
        CHIP("Ascend950DT_9571", "ascend950", 28, 56, 1650, 128 * kMiB, 144 * kGiB)                                    \
        CHIP("Ascend950DT_9591", "ascend950", 36, 72, 1800, 128 * kMiB, 144 * kGiB),                                   \
        .name = "dav-3510", .core_name = "dav-c310", .cce_aicore = 310, .ub_bytes = 256 * kKiB,                        \
        .ub_reserved_bytes = 8 * kKiB, .l1_bytes = 512 * kKiB, .l0c_bytes = 256 * kKiB, .bias_bytes = 4 * kKiB,        \
        .fixpipe_bytes = 4 * kKiB, .l2_bytes_per_cycle = 100, .memory_bytes_per_cycle = 31,                            \
        .system_clock_mhz = 1000, .rates = RatesFrom::Ascend950, .row_calls = RowCalls::Extended,                      \
        .has_direct_paths = true, .waits_by_pipe = true, .hides_reserved_ub = true, .has_core_macro = true,            \
        .flushes_subnormals = true, .saturates_per_call = true, .masks_comparisons = true,                             \
        .fills_masked_results = true, .has_short_offsets = true,                                                       \
        .pads_whole_blocks = true, .has_extended_math = true, .has_older_cube_paths = false,                           \
        .pads_copies_to_l1 = true, .converts_results_freely = true, .has_extended_matmul = true,                       \
        .bias_unit_bytes = 32, .fixpipe_unit_bytes = 64, .kept_quantization_bits = 0x7FE0FFFFE0FF,                     \
        .hf32_fraction_bits = 10)                                                                                      \
    /* Assumed: the clock, the memory and its rate, __CCE_AICORE__, and a 310B's estimates and runtime. No L2. */      \
    ROW(3003, 0,                                                                                                       \
        CHIP("KirinX90", "kirinx90", 1, 1, 1000, 0, 16 * kGiB),                                                        \
        .name = "dav-3003", .core_name = "dav-l300", .cce_aicore = 300, .ub_bytes = 128 * kKiB,                        \
        .ub_reserved_bytes = 0, .l1_bytes = 1024 * kKiB, .l0c_bytes = 128 * kKiB, .l2_bytes_per_cycle = 17,            \
        .memory_bytes_per_cycle = 17, .rates = RatesFrom::A2WithOwnMemory, .row_calls = RowCalls::Basic,               \
        .has_combined_cores = true, .estimates_reciprocals = true, .sums_in_half = true, .most_streams = 512,          \
        .captures_streams = false, .has_full_stream_calls = false)                                                     \
    /* Assumed: as for the X90. */                                                                                     \
    ROW(3113, 0,                                                                                                       \
        CHIP("Kirin9030", "kirin9030", 1, 1, 1000, 0, 16 * kGiB),                                                      \
        .name = "dav-3113", .core_name = "dav-l311", .cce_aicore = 311, .ub_bytes = 128 * kKiB,                        \
        .ub_reserved_bytes = 0, .l1_bytes = 512 * kKiB, .l0a_bytes = 32 * kKiB, .l0b_bytes = 32 * kKiB,                \
        .l0c_bytes = 64 * kKiB, .l2_bytes_per_cycle = 17, .memory_bytes_per_cycle = 17,                                \
        .rates = RatesFrom::A2WithOwnMemory, .row_calls = RowCalls::Basic, .has_combined_cores = true,                 \
        .estimates_reciprocals = true, .sums_in_half = true, .bias_unit_bytes = 32, .most_streams = 512,               \
        .captures_streams = false, .has_full_stream_calls = false)
// clang-format on

namespace toprope::abi::chip_table {

constexpr uint32_t kKiB = 1024;
constexpr uint64_t kMiB = uint64_t{kKiB} * kKiB;
constexpr uint64_t kGiB = kMiB * kKiB;
constexpr uint64_t kGB = 1000000000;

#define TOPROPE_NO_CHIP(...)
#define TOPROPE_ARCHITECTURE(number, names, chips, ...) {.npu_arch = number, .declares = names, __VA_ARGS__},
constexpr Architecture kArchitectures[] = {TOPROPE_CHIP_TABLE(TOPROPE_ARCHITECTURE, TOPROPE_NO_CHIP)};
#undef TOPROPE_ARCHITECTURE

// The first, for a number that no row has.
constexpr Architecture numbered(int npu_arch) {
    for (const Architecture& architecture : kArchitectures) {
        if (architecture.npu_arch == npu_arch) return architecture;
    }
    return kArchitectures[0];
}

}  // namespace toprope::abi::chip_table
