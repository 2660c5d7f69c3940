// The columns of the table of chips, which is in chips.h. Code branches on these names, never on a chip.
#pragma once

#include <cstdint>

// The capabilities that decide which names the headers declare. They are bits, so that #if can ask for them.
#define TOPROPE_DECLARES_Registers 0x01  // register vector programming, and the 8-bit and 4-bit floats
#define TOPROPE_DECLARES_Threads 0x02    // SIMT
// L0A is NZ, loads and stores take strides in both directions, and the cube unit multiplies small floats.
#define TOPROPE_DECLARES_TileLoads 0x04
#define TOPROPE_DECLARES_CopyLoops 0x08  // and compact padding, and strides that go back
#define TOPROPE_DECLARES_Mutexes 0x10
#define TOPROPE_DECLARES_WideTypes 0x20  // calls on tensors take 8-bit, 64-bit and complex elements, and more casts
#define TOPROPE_DECLARES_AnyTypes 0x40   // a vector call compiles for a type that it lacks, and fails if it runs

namespace toprope::abi {

// Each of these has all the high-level calls on rows and shapes of those before it.
enum class RowCalls : uint8_t { SoftmaxOnly, Basic, Full, Extended };

// Whose published timings the profiler's rates for the chip come from.
enum class RatesFrom : uint8_t { A2, Ascend950, A2WithOwnMemory };

struct Architecture {
    int npu_arch;  // __NPU_ARCH__
    uint32_t declares;
    const char* name;       // as --npu-arch takes it
    const char* core_name;  // as --cce-aicore-arch does
    int cce_aicore;         // __CCE_AICORE__

    uint32_t ub_bytes;
    uint32_t ub_reserved_bytes;  // at the top of UB; some calls keep temporaries there
    uint32_t l1_bytes;
    uint32_t l0a_bytes = 64 * 1024;
    uint32_t l0b_bytes = 64 * 1024;
    uint32_t l0c_bytes;
    uint32_t bias_bytes = 1024;
    uint32_t fixpipe_bytes = 2048;
    uint32_t l2_bytes_per_cycle;  // for one core
    uint32_t memory_bytes_per_cycle;
    uint32_t system_clock_mhz = 50;
    uint32_t event_ids = 8;
    RatesFrom rates;
    RowCalls row_calls;

    // Cores.
    bool has_combined_cores = false;  // each has both the cube unit and the vector unit
    // A cube core and each of its vector cores reach each other's memories, and have flags of their own.
    bool has_direct_paths = false;
    bool waits_by_pipe = false;      // a cross-core wait holds only the pipe that it names
    bool hides_reserved_ub = false;  // the size that programs are told leaves it out
    bool has_core_macro = false;     // __DAV_C310__ or its like, beside the macro for the kind of core

    // The scalar unit. Both come from users' compiler logs, which show them for A2 and A3 alone.
    bool limits_scalar_arithmetic = false;  // no double, half or bfloat16_t, and no unsigned integer to or from a float
    uint32_t most_frame_bytes = 0;          // of a function's stack; zero if no limit is known

    // The vector unit and its copies.
    bool estimates_reciprocals = false;  // Reciprocal and Rsqrt keep 8 fraction bits
    bool flushes_subnormals = false;     // in Exp, Ln, Sqrt, Rsqrt, Reciprocal and Div, unless told otherwise
    bool saturates_per_call = false;     // if CTRL[60] is clear
    bool masks_comparisons = false;
    bool fills_masked_results = false;  // of ReduceDataBlock and ReducePairElem
    bool has_short_offsets = false;     // Gather and Scatter reach only 65536 elements of 8 or 16 bits
    bool transposes_without_scratch = false;
    bool has_more_integers = false;  // in Abs, MulAddDst, Compares and the gathers
    bool pads_whole_blocks =
        false;  // a padded copy fills its last block with the value, even with no padding asked for
    bool has_proposals = false;
    bool has_block_padding = false;
    bool has_index_sort = true;
    bool has_scatter = true;
    bool has_extended_math = false;  // more high-level formulas, on more types

    // The cube unit and its copies.
    bool has_fixpipe = true;           // otherwise results leave L0C through the vector unit
    bool has_window_walks = false;     // LoadData3DParamsV1
    bool has_older_cube_paths = true;  // L1 to global memory, global memory to L0A and L0B, and fills of those
    bool pads_copies_to_l1 = false;
    bool converts_results_freely = false;  // a store may scale any type, and give L1 any layout
    bool has_extended_matmul = false;      // the Matmul object takes scales, small floats and more layouts
    bool sums_in_half = false;             // a product of halves is half in L0C
    uint32_t bias_unit_bytes = 64;         // that a copy's length counts
    uint32_t fixpipe_unit_bytes = 128;
    uint64_t kept_quantization_bits = ~uint64_t{0};
    uint32_t hf32_fraction_bits = 11;  // assumed

    // The runtime, for each device.
    uint32_t most_streams = 1984;
    uint32_t most_events = 65536;
    bool captures_streams = true;
    bool has_full_stream_calls = true;  // 2D copies within the device, and a failure mode for the default stream

    bool has_registers = (declares & TOPROPE_DECLARES_Registers) != 0;
    bool has_threads = (declares & TOPROPE_DECLARES_Threads) != 0;
    bool has_tile_loads = (declares & TOPROPE_DECLARES_TileLoads) != 0;
    bool has_copy_loops = (declares & TOPROPE_DECLARES_CopyLoops) != 0;
    bool has_wide_types = (declares & TOPROPE_DECLARES_WideTypes) != 0;
    bool shares_memory_with_host = false;

    constexpr uint32_t stated_ub_bytes() const { return ub_bytes - (hides_reserved_ub ? ub_reserved_bytes : 0); }
};

}  // namespace toprope::abi
