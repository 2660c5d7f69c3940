// A core's identity, its control registers, and debugging calls.
#pragma once

#include "toprope/ascendc/tensor.h"
#include "toprope/language/builtins.h"

// A constant where the compiler makes a pass for each kind of core.
#if defined(__TOPROPE_CORE_TYPE__)
#define g_coreType ::AscendC::__TOPROPE_CORE_TYPE__
#else
#define g_coreType ::toprope::core_type()
#endif
#define ASCEND_IS_AIV (g_coreType == ::AscendC::AIV)
#define ASCEND_IS_AIC (g_coreType == ::AscendC::AIC)

#if !defined(likely)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// Its second argument is a block that reports the failure.
#define ASCENDC_ASSERT(condition, ...)                                                  \
    do {                                                                                \
        if (!(condition)) {                                                             \
            __VA_ARGS__;                                                                \
            ::toprope::fail_assertion(::toprope::Site(__FILE__, __LINE__), #condition); \
        }                                                                               \
    } while (false)
#define KERNEL_LOG(level, ...) (::AscendC::printf(__VA_ARGS__), ::AscendC::printf("\n"))

namespace toprope {

TOPROPE_INLINE int32_t core_type([[maybe_unused]] TOPROPE_SITE) {
    if constexpr (chip_traits::kCombinedCores) return AscendC::MIX;
    return abi::core_kind(site) == abi::CoreKind::Cube ? AscendC::AIC : AscendC::AIV;
}

}  // namespace toprope

namespace AscendC {

TOPROPE_INLINE int64_t GetBlockIdx() { return ::block_idx * toprope::abi::sub_blocks + toprope::abi::sub_block; }
TOPROPE_INLINE int64_t GetBlockNum() { return ::block_num; }
TOPROPE_INLINE int64_t GetSubBlockIdx() { return toprope::abi::sub_block; }
TOPROPE_INLINE int64_t GetSubBlockNum() { return toprope::abi::sub_blocks; }
TOPROPE_INLINE int64_t GetTaskRatio() { return toprope::abi::sub_blocks; }
TOPROPE_INLINE int64_t GetTaskRation() { return toprope::abi::sub_blocks; }
TOPROPE_INLINE int64_t GetSystemCycle(TOPROPE_SITE) { return toprope::abi::system_cycle(site); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

TOPROPE_INLINE void InitSocState(TOPROPE_SITE) { toprope::abi::reset_registers(site); }

TOPROPE_INLINE void SetMaskCount(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::CounterMode, 1, site);
}
TOPROPE_INLINE void SetMaskNorm(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::CounterMode, 0, site);
}
TOPROPE_INLINE void ResetMask(TOPROPE_SITE) { toprope::abi::set_mask_bits(UINT64_MAX, UINT64_MAX, site); }

template <class T, MaskMode = MaskMode::NORMAL>
TOPROPE_INLINE void SetVectorMask(uint64_t high, uint64_t low, TOPROPE_SITE) {
    toprope::abi::set_mask_bits(high, low, site);
}

template <class T, MaskMode mode = MaskMode::NORMAL>
TOPROPE_INLINE void SetVectorMask(int32_t length, TOPROPE_SITE) {
    if constexpr (mode == MaskMode::COUNTER) {
        toprope::abi::set_mask_bits(0, static_cast<uint64_t>(length), site);
    } else {
        toprope::abi::set_mask_lanes(length, sizeof(T) * 8, site);
    }
}

TOPROPE_INLINE void SetDeqScale(half scale, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::DequantScale, toprope::to_bits(scale), site);
}

template <SaturationMode mode>
inline constexpr toprope::abi::Register kSaturationRegister =
    mode == SaturationMode::FLOAT ? toprope::abi::Register::SaturateFloats : toprope::abi::Register::SaturateCasts;

template <SaturationMode mode>
TOPROPE_INLINE void SetSaturationFlag(bool enabled, TOPROPE_SITE) {
    toprope::abi::write_register(kSaturationRegister<mode>, enabled, site);
}

template <SaturationMode mode>
TOPROPE_INLINE bool GetSaturationFlag(TOPROPE_SITE) {
    return toprope::abi::read_register(kSaturationRegister<mode>, site) != 0;
}

[[noreturn]] TOPROPE_INLINE void Trap(TOPROPE_SITE) { toprope::abi::trap(site); }

template <class T, toprope::abi::Space space, class Index>
static void DumpTensor([[maybe_unused]] const toprope::TensorBase<T, space, Index>& tensor,
                       [[maybe_unused]] uint32_t label, [[maybe_unused]] uint32_t elements,
                       [[maybe_unused]] const ShapeInfo& shape = {}, [[maybe_unused]] TOPROPE_SITE) {
    static_assert(toprope::type_of<T>() != toprope::abi::Type::Other, "DumpTensor prints tensors of numbers");
#if !defined(ASCENDC_DUMP) || ASCENDC_DUMP != 0
    toprope::abi::dump({tensor.ref(), space, toprope::type_of<T>(), label, elements, shape.shape, shape.shapeDim},
                       site);
#endif
}

}  // namespace AscendC
