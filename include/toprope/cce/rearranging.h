// The CCE intrinsics that select, gather, sort and transpose.
// Assumed: the reference does not list them, so their parameters are those of the C API's calls and of published code.
#pragma once

#include "toprope/c_api/rearranging_forms.h"

// By `mode`, the compare register holds the choices, the scalar that stands for `src1`, or the choices' address.
// With the scalar, `src1` points to the choices.
template <class T, class U, class Second>
TOPROPE_INLINE void vsel(__ubuf__ T* dst, const __ubuf__ U* src0, const __ubuf__ Second* src1, TOPROPE_BINARY_STRIDES,
                         uint8_t mode = 0, TOPROPE_SITE) {
    using toprope::abi::SelectMode;
    if (mode > toprope::mode_of(SelectMode::Tensor)) toprope::abi::refuse("vsel takes mode 0, 1 or 2", site);
    const bool has_scalar = mode == toprope::mode_of(SelectMode::Scalar);
    const toprope::abi::VectorOperand second{toprope::raw(src1), toprope::type_of<T>(), src1_block, src1_repeat};
    TOPROPE_ISSUE_RAW(vsel, Select, static_cast<SelectMode>(mode), 0, TOPROPE_SAME(Floats),
                      toprope::masked_by_register(repeats), toprope::raw_operand(dst, dst_block, dst_repeat),
                      toprope::raw_operand(src0, src0_block, src0_repeat),
                      has_scalar ? toprope::compare_register() : second,
                      has_scalar ? toprope::raw_bits(src1) : toprope::compare_register());
}

namespace toprope {

// The gathers add their offsets to an address in UB.
template <class T>
TOPROPE_INLINE abi::VectorOperand all_of_ub(Site site) {
    return {raw(abi::local_pointer(abi::Space::UB, 0, site)), type_of<T>()};
}

}  // namespace toprope

template <class T, class U = T>
TOPROPE_INLINE void vgather(__ubuf__ T* dst, const __ubuf__ uint32_t* offsets, uint32_t base,
                            toprope::Stride16 dst_repeat, toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vgather, Gather, {}, base, TOPROPE_SAME(Words), toprope::masked_by_register(repeats),
                      toprope::raw_operand(dst, 1, dst_repeat), toprope::all_of_ub<T>(site),
                      toprope::raw_operand(offsets));
}

template <class T, class U = T>
TOPROPE_INLINE void vgatherb(__ubuf__ T* dst, const __ubuf__ uint32_t* offsets, uint32_t base,
                             toprope::Stride16 dst_repeat, toprope::Stride8 dst_block, toprope::Repeats repeats,
                             TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vgatherb, GatherBlocks, {}, base, TOPROPE_SAME(Words), toprope::whole(repeats),
                      toprope::raw_operand(dst, dst_block, dst_repeat), toprope::all_of_ub<T>(site),
                      toprope::raw_operand(offsets));
}

// GatherMask, but the mask registers say whether and how far each repeat is counted.
template <class T, class U>
TOPROPE_INLINE void vreducev2(__ubuf__ T* dst, const __ubuf__ U* src, const __ubuf__ void* pattern,
                              toprope::Stride16 repeats, toprope::Stride8 src_block, uint8_t fixed_pattern,
                              toprope::Stride16 src_repeat, toprope::Stride8 pattern_repeat, TOPROPE_SITE) {
    TOPROPE_ISSUE_RAW(vreducev2, GatherMask, {}, fixed_pattern, TOPROPE_SAME(Words),
                      toprope::masked_by_register(repeats), toprope::raw_operand(dst),
                      toprope::raw_operand(src, src_block, src_repeat),
                      fixed_pattern == 0 ? toprope::raw_bits(pattern, pattern_repeat) : toprope::abi::VectorOperand{});
}

template <class T>
TOPROPE_INLINE void vbitsort(__ubuf__ T* dst, const __ubuf__ T* scores, const __ubuf__ uint32_t* indices,
                             toprope::Repeats repeats, TOPROPE_SITE) {
    TOPROPE_REQUIRE(vbitsort, T, Floats);
    toprope::abi::execute(toprope::abi::SortInstruction{"vbitsort", site, toprope::abi::SortRecord::ScoreIndex,
                                                        toprope::type_of<T>(), repeats, toprope::raw(dst),
                                                        toprope::raw(scores), toprope::raw(indices)});
}

// `lengths` has 16 bits for each list. `config` holds the repeats, the valid lists from bit 8, and in bit 12 whether
// to stop when a list is exhausted.
template <class T>
TOPROPE_INLINE void vmrgsort4(__ubuf__ T* dst, __ubuf__ T* const* src, uint64_t lengths, uint64_t config,
                              TOPROPE_SITE) {
    TOPROPE_REQUIRE(vmrgsort4, T, Floats);
    const auto length = [lengths](unsigned list) { return static_cast<uint16_t>(lengths >> (16 * list)); };
    toprope::merge_lists<T>("vmrgsort4", dst, src, config & 0xFFU, {length(0), length(1), length(2), length(3)},
                            config >> 8U & 0xFU, (config >> 12U & 1U) != 0, site);
}

#define TOPROPE_CCE_RESULT(name, which)                                                                \
    TOPROPE_INLINE int64_t name(TOPROPE_SITE) {                                                        \
        return static_cast<int64_t>(toprope::abi::read_register(toprope::abi::Register::which, site)); \
    }
TOPROPE_CCE_RESULT(get_rsvd_cnt, GatheredCount)
TOPROPE_CCE_RESULT(get_vms4_sr, MergedCounts)
TOPROPE_CCE_RESULT(get_acc_val, ReducedValue)
#undef TOPROPE_CCE_RESULT

TOPROPE_INLINE void set_va_reg_sb(ub_addr8_t which, const uint64_t* addresses, TOPROPE_SITE) {
    toprope::abi::set_address_register(which, addresses, site);
}

#define TOPROPE_CCE_TRANSPOSE(name, bytes, dst_high, src_high, ...)                                                  \
    TOPROPE_INLINE void name(ub_addr8_t dst, ub_addr8_t src, toprope::Repeats repeats, toprope::Stride16 dst_stride, \
                             toprope::Stride16 src_stride, __VA_ARGS__) {                                            \
        toprope::transpose_by_registers({#name, site, bytes, repeats, dst_stride, src_stride, dst_high, src_high},   \
                                        dst, src);                                                                   \
    }
TOPROPE_CCE_TRANSPOSE(scatter_vnchwconv_b8, 1, dst_high, src_high, bool dst_high, bool src_high, TOPROPE_SITE)
TOPROPE_CCE_TRANSPOSE(scatter_vnchwconv_b16, 2, false, false, TOPROPE_SITE)
TOPROPE_CCE_TRANSPOSE(scatter_vnchwconv_b32, 4, false, false, TOPROPE_SITE)
#undef TOPROPE_CCE_TRANSPOSE
