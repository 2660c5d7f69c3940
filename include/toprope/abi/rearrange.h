// Instructions that sort, merge and transpose.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi {

// What is sorted: a score with its index in 8 bytes, or a region proposal of eight elements whose fifth is the score.
enum class SortRecord : uint8_t { ScoreIndex, Proposal };

// Each repeat sorts 32 scores with their indices, or 16 proposals.
struct SortInstruction {
    const char* name;
    Site site;
    SortRecord record;
    Type type;
    int32_t repeats;
    Ref dst;
    Ref src;
    Ref indices{};
};

inline constexpr uint32_t kMergeWays = 4;

struct MergeInstruction {
    const char* name;
    Site site;
    SortRecord record;
    Type type;
    int32_t repeats;
    Ref dst;
    Ref src[kMergeWays];
    uint16_t lengths[kMergeWays];
    uint16_t valid_ways;  // one bit each
    bool stops_when_exhausted;
};

// Moves packed elements to or from one field of as many proposals, 16 in each repeat.
struct ProposalFieldInstruction {
    const char* name;
    Site site;
    bool extracts;
    uint32_t element_bytes;
    int32_t repeats;
    int32_t field;
    Ref dst;
    Ref src;
};

inline constexpr uint32_t kTransposedBlocks = 16;

// Each repeat transposes 16 blocks, which may lie anywhere.
struct BlockTransposeInstruction {
    const char* name;
    Site site;
    uint32_t element_bytes;
    uint32_t repeats;
    uint32_t dst_stride;  // blocks
    uint32_t src_stride;
    bool dst_high_half;
    bool src_high_half;
    Ref dst[kTransposedBlocks]{};
    Ref src[kTransposedBlocks]{};
};

// Transposes `batches` packed matrices.
struct MatrixTransposeInstruction {
    const char* name;
    Site site;
    uint32_t element_bytes;
    uint32_t batches;
    uint32_t rows;
    uint32_t columns;
    Ref dst;
    Ref src;
};

// NCHW to NHWC, or back.
struct ChannelTransposeInstruction {
    const char* name;
    Site site;
    uint32_t element_bytes;
    bool to_channels_last;
    uint32_t batches;
    uint32_t channels;
    uint32_t pixels;
    Ref dst;
    Ref src;
    Ref scratch;
};

TOPROPE_API void execute(TOPROPE_BORROWED const SortInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const MergeInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const ProposalFieldInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const BlockTransposeInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const MatrixTransposeInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const ChannelTransposeInstruction& instruction);

// Turns 16 values of GetPhyAddr back into references.
TOPROPE_API void resolve_addresses(const uint64_t* addresses, Ref* blocks, Site site);
// The same, for addresses that a tensor holds.
TOPROPE_API void load_addresses(const Ref& tensor, Ref* blocks, Site site);
// An address register holds eight addresses, and a transpose takes two registers in a row.
TOPROPE_API void set_address_register(uint32_t which, const uint64_t* addresses, Site site);
TOPROPE_API void read_address_registers(uint32_t first, Ref* blocks, Site site);

}  // namespace toprope::abi
