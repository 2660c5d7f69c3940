// The irregular calls on tensors that only a chip with registers has.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi {

// Two results from two sources, each of `count` elements.
struct PairInstruction {
    enum class Op : uint8_t { Interleave, Deinterleave, MulWide };
    const char* name;
    Site site;
    Op op;
    Type type;
    Ref dst[2];
    Ref src[2];
    int64_t count;
};
TOPROPE_API void execute(TOPROPE_BORROWED const PairInstruction& instruction);

// The bits of a tensor's first element, which the vector unit reads as a call's scalar.
TOPROPE_API uint64_t element_as_scalar(const char* name, const Ref& tensor, uint32_t bytes, Site site);

inline constexpr uint32_t kMostCopyDimensions = 5;

// Strides and paddings count elements.
struct CopyDimension {
    uint32_t size = 1;
    uint64_t src_stride = 0;
    uint64_t dst_stride = 0;
    uint32_t left_pad = 0;
    uint32_t right_pad = 0;
};

// From global memory to UB.
struct DimensionCopy {
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    uint32_t element_bytes;
    bool pads_with_nearest;
    uint64_t pad_value;
    CopyDimension dimensions[kMostCopyDimensions]{};
};
TOPROPE_API void execute(TOPROPE_BORROWED const DimensionCopy& copy);

// What a kernel may use of UB, which is less in one with SIMT threads.
TOPROPE_API uint32_t usable_ub_bytes(Site site);

}  // namespace toprope::abi
