// A core's identity, its control registers, and debugging calls.
#pragma once

#include "toprope/abi/by_registers.h"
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
#define ASCEND_IS_NOT_AIV (g_coreType != ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC (g_coreType != ::AscendC::AIC)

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
    if constexpr (kChip.has_combined_cores) return AscendC::MIX;
    return abi::core_kind(site) == abi::CoreKind::Cube ? AscendC::AIC : AscendC::AIV;
}

template <int8_t kFirst, int8_t kLast>
constexpr uint64_t bit_field() {
    static_assert(0 <= kFirst && kFirst <= kLast && kLast < 64,
                  "the bits run from 0 to 63, and the first is not above the last");
    return UINT64_MAX >> (63 - kLast + kFirst) << kFirst;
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

TOPROPE_INLINE int64_t GetProgramCounter() { return toprope::abi::program_counter(); }

// Assumed: the digits of __CCE_AICORE__, in hexadecimal.
TOPROPE_INLINE void GetArchVersion(uint32_t& version) {
    constexpr int kDigits = toprope::kChip.cce_aicore;
    version = kDigits / 100 * 0x100 + kDigits / 10 % 10 * 0x10 + kDigits % 10;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
enum class EngineType : uint8_t { AIC = AscendC::AIC, AIV = AscendC::AIV };
#pragma GCC diagnostic pop

template <EngineType engine, auto function, class... Arguments>
void Async(Arguments... arguments) {
    const int32_t type = toprope::core_type();
    if (type == MIX || type == static_cast<int32_t>(engine)) function(arguments...);
}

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

template <int8_t startBit, int8_t endBit>
TOPROPE_INLINE int64_t GetCtrlSpr(TOPROPE_SITE) {
    return static_cast<int64_t>((toprope::abi::read_control(site) & toprope::bit_field<startBit, endBit>()) >>
                                startBit);
}

template <int8_t startBit, int8_t endBit>
TOPROPE_INLINE void SetCtrlSpr(int64_t value, TOPROPE_SITE) {
    constexpr uint64_t kField = toprope::bit_field<startBit, endBit>();
    const auto bits = static_cast<uint64_t>(value);
    if (bits > kField >> startBit) toprope::abi::refuse("SetCtrlSpr's value does not fit between its two bits", site);
    toprope::abi::write_control((toprope::abi::read_control(site) & ~kField) | bits << startBit, site);
}

#if TOPROPE_DECLARES(Registers)
template <int8_t startBit, int8_t endBit>
TOPROPE_INLINE void ResetCtrlSpr(TOPROPE_SITE) {
    toprope::abi::reset_control(toprope::bit_field<startBit, endBit>(), site);
}

constexpr uint32_t GetUBSizeInBytes() { return toprope::kChip.stated_ub_bytes(); }
TOPROPE_INLINE uint32_t GetRuntimeUBSize(TOPROPE_SITE) { return toprope::abi::usable_ub_bytes(site); }

// A kernel that calls this is usually waiting for another core.
template <int count = 1>
TOPROPE_INLINE void Nop(TOPROPE_SITE) {
    toprope::abi::poll(site);
}
#endif

struct AscendCUtils {
    // Sets CTRL's bit 48, so 1 keeps infinities and 0 saturates.
    static void SetOverflow(uint64_t keepsInfinities, TOPROPE_SITE) {
        SetSaturationFlag<SaturationMode::FLOAT>(keepsInfinities == 0, site);
    }

    template <class T>
    static void SetMask(uint64_t high, uint64_t low, TOPROPE_SITE) {
        SetVectorMask<T>(high, low, site);
    }

    template <class T>
    static void SetMask(int32_t length, TOPROPE_SITE) {
        SetVectorMask<T>(length, site);
    }

    static void ResetMask(TOPROPE_SITE) { AscendC::ResetMask(site); }
    template <class T>
    static void SetMaskCount(TOPROPE_SITE) {
        AscendC::SetMaskCount(site);
    }
    template <class T>
    static void SetMaskNorm(TOPROPE_SITE) {
        AscendC::SetMaskNorm(site);
    }
    static uint64_t GetRsvdCnt(TOPROPE_SITE) {
        return toprope::abi::read_register(toprope::abi::Register::GatheredCount, site);
    }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
};

// The configuration of scalar atomic stores, which no documented call makes.
enum class AtomicDtype : uint8_t {
    ATOMIC_NONE,
    ATOMIC_F32,
    ATOMIC_F16,
    ATOMIC_S16,
    ATOMIC_S32,
    ATOMIC_S8,
    ATOMIC_BF16
};
enum class AtomicOp : uint8_t { ATOMIC_SUM };

template <AtomicDtype type, AtomicOp op>
TOPROPE_INLINE void SetStoreAtomicConfig(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::StoreAtomic,
                                 static_cast<uint64_t>(type) | static_cast<uint64_t>(op) << 3U, site);
}

TOPROPE_INLINE void GetStoreAtomicConfig(uint16_t& type, uint16_t& op, TOPROPE_SITE) {
    const uint64_t config = toprope::abi::read_register(toprope::abi::Register::StoreAtomic, site);
    type = config & 7U;
    op = config >> 3U & 3U;
}

// They mark places for the vendor's profiler, and change no result.
TOPROPE_INLINE void MetricsProfStart() {}
TOPROPE_INLINE void MetricsProfStop() {}
template <pipe_t, uint16_t index>
TOPROPE_INLINE void MarkStamp([[maybe_unused]] TOPROPE_SITE) {}
template <pipe_t>
TOPROPE_INLINE void MarkStamp([[maybe_unused]] uint16_t index, [[maybe_unused]] TOPROPE_SITE) {}
#define TRACE_START(...) static_cast<void>(0)
#define TRACE_STOP(...) static_cast<void>(0)

[[maybe_unused]] static void PrintTimeStamp([[maybe_unused]] uint32_t label, [[maybe_unused]] TOPROPE_SITE) {
#if defined(ASCENDC_TIME_STAMP_ON)
    toprope::abi::print_time_stamp(label, site);
#endif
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

template <class Tensor>
static void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t elements, TOPROPE_SITE) {
    DumpTensor(tensor[offset], label, elements, {}, site);
}

}  // namespace AscendC
