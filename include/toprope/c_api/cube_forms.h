// What the C API's cube calls share.
#pragma once

#include "toprope/cube/cube.h"

union asc_fill_value_config {
    uint64_t config = 0;
    __extension__ struct {
        uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15, reserved3 : 17;
    };
};

#define TOPROPE_UNPACK(...) __VA_ARGS__
// A call, and its twin that waits for it. The body sees the parameters, `call` and `site`.
#define TOPROPE_C_CUBE(heading, name, parameters, ...)                                                \
    TOPROPE_UNPACK heading TOPROPE_INLINE void name(TOPROPE_UNPACK parameters, TOPROPE_SITE) {        \
        const char* const call = #name;                                                               \
        __VA_ARGS__;                                                                                  \
    }                                                                                                 \
    TOPROPE_UNPACK heading TOPROPE_INLINE void name##_sync(TOPROPE_UNPACK parameters, TOPROPE_SITE) { \
        const char* const call = #name "_sync";                                                       \
        __VA_ARGS__;                                                                                  \
        toprope::abi::pipe_barrier(toprope::abi::Pipe::All, site);                                    \
    }

namespace toprope {

inline constexpr uint32_t kBiasUnitBytes = kChip.has_tile_loads ? 32 : 64;

TOPROPE_INLINE abi::CopyInstruction byte_copy(const char* call, abi::Route route, Address dst, Address src,
                                              uint32_t bytes, Site site) {
    return {call, site, route, abi::CopyInstruction::Form::Count, 1, raw(dst), raw(src), 1, bytes};
}

TOPROPE_INLINE abi::CopyInstruction burst_copy(const char* call, abi::Route route, Address dst, Address src,
                                               uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap,
                                               Site site) {
    return {call,   site,    route,  abi::CopyInstruction::Form::Blocks, 1, raw(dst), raw(src), bursts,
            length, src_gap, dst_gap};
}

// `option` is k_direction_align, whose place disable_gemv takes on Ascend950.
template <bool kScaled = false, class C, class A, class B>
TOPROPE_INLINE void multiply_pointers(const char* call, __cc__ C* c, const __ca__ A* a, const __cb__ B* b,
                                      AscendC::MmadParams params, bool option, bool is_sparse, Site site) {
    (kChip.has_tile_loads ? params.disableGemv : params.kDirectionAlign) = option;
    abi::MatrixProduct product = matrix_product<C, A, B, kScaled>(call, raw(c), raw(a), raw(b), params, site);
    product.is_sparse = is_sparse;
    if (!kScaled && sizeof(A) == 1 && product.type >= abi::Type::F8E4M3 &&
        abi::read_register(abi::CubeRegister::HiFloat8, site) != 0)
        product.type = product.b_type = abi::Type::HiF8;
    abi::execute(product);
}

// The forms differ in their value's type alone, and fill with its bits.
template <class Value>
TOPROPE_INLINE void fill_pointer(const char* call, Address dst, Value value, const asc_fill_value_config& config,
                                 Site site) {
    static_assert(sizeof(Value) == 2 || (sizeof(Value) == 4 && std::is_integral_v<Value>),
                  "the value to fill with is a half, a bfloat16_t, or 32 bits as a uint32_t");
    abi::execute(abi::ConstantFill{call, site, raw(dst), sizeof(Value), to_bits(value),
                                   static_cast<uint32_t>(config.repeat), static_cast<uint32_t>(config.blk_num),
                                   static_cast<uint32_t>(config.dst_gap)});
}

}  // namespace toprope
