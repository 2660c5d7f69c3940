// Merges and transposes on pointers, which the C API and the CCE intrinsics share.
#pragma once

#include "toprope/abi/rearrange.h"
#include "toprope/c_api/forms.h"

enum ub_addr8_t : uint8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace toprope {

inline void transpose_by_registers(abi::BlockTransposeInstruction instruction, ub_addr8_t dst, ub_addr8_t src) {
    abi::read_address_registers(dst, instruction.dst, instruction.site);
    abi::read_address_registers(src, instruction.src, instruction.site);
    abi::execute(instruction);
}

// `src` has only as many lists as are valid.
template <class T>
TOPROPE_INLINE void merge_lists(const char* name, Address dst, __ubuf__ T* const* src, int32_t repeats,
                                const uint16_t (&lengths)[abi::kMergeWays], uint8_t valid_ways, bool stops, Site site) {
    abi::execute(abi::MergeInstruction{name,
                                       site,
                                       abi::SortRecord::ScoreIndex,
                                       type_of<T>(),
                                       repeats,
                                       raw(dst),
                                       {raw(src[0]), raw(src[1]), raw(valid_ways > 0b11 ? src[2] : nullptr),
                                        raw(valid_ways > 0b111 ? src[3] : nullptr)},
                                       {lengths[0], lengths[1], lengths[2], lengths[3]},
                                       valid_ways,
                                       stops});
}

}  // namespace toprope
