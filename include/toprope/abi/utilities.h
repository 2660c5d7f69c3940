// Basic calls that the chip's library builds from several instructions, and the registers that need decoding.
#pragma once

#include "toprope/abi/composite.h"
#include "toprope/abi/instruction.h"

namespace toprope::abi {

// One dimension of a slice, the innermost first. Only there does `burst_blocks` count.
struct Slice {
    uint32_t first;
    uint32_t last;
    uint32_t gap;
    uint32_t burst_blocks;
    uint32_t extent;
};

inline constexpr uint32_t kMostSliceDimensions = 8;

struct SliceCopy {
    Site site;
    Route route;
    uint32_t element_bytes;
    uint32_t dimensions;
    Ref dst;
    Ref src;
    Slice dst_slices[kMostSliceDimensions]{};
    Slice src_slices[kMostSliceDimensions]{};
};
TOPROPE_API void copy_slices(const SliceCopy& copy);

struct Interpolation {
    HighLevelCall call;
    AnyTensor dst;
    AnyTensor values;
    AnyTensor offsets;
    AnyTensor weights;
    Extent lanes;
    uint32_t terms;
    uint32_t rows;
    bool weighs_blocks;
    uint16_t dst_block_stride;
    uint32_t row_elements;
};
TOPROPE_API void interpolate(const Interpolation& interpolation);

// Stores `count` copies of an element, and waits for the store.
TOPROPE_API void fill_global(const char* name, const Ref& dst, uint64_t count, uint64_t element, uint32_t element_bytes,
                             Site site);

// As init_placed_queue, for buffers that belong to a pool of the user's own.
TOPROPE_API void init_pooled_queue(Queue& queue, const Placement* places, uint32_t count, Site site);

inline constexpr uint32_t kDequantLanes = 16;

constexpr uint64_t dequant_parameters(float scale, int16_t offset, bool is_signed) {
    return __builtin_bit_cast(uint32_t, scale) | (static_cast<uint64_t>(offset) & 0x1FFU) << 37U |
           uint64_t{is_signed} << 46U;
}
// Writes the parameters of each lane to `table`, and points the scale register at it.
TOPROPE_API void set_dequant_table(const Ref& table, const float* scales, const int16_t* offsets,
                                   const bool* are_signed, Site site);

// CTRL, whose fields the machine keeps apart.
TOPROPE_API uint64_t read_control(Site site);
TOPROPE_API void write_control(uint64_t bits, Site site);
// Gives these bits the values that a kernel starts with.
TOPROPE_API void reset_control(uint64_t bits, Site site);

// By the vector unit's code, so that rounding has one home.
TOPROPE_API uint64_t convert_scalar(float value, Type to, Rounding mode);

// The host's address of the caller.
TOPROPE_API int64_t program_counter();
TOPROPE_API void print_time_stamp(uint32_t label, Site site);
// Returns 0 on success.
TOPROPE_API int32_t write_tensor(const Span& tensor, const char* path, Site site);

}  // namespace toprope::abi
