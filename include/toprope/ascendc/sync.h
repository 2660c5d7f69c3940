// Flags between pipes, barriers, and synchronisation between cores.
#pragma once

#include "toprope/abi/control.h"
#include "toprope/abi/cooperation.h"
#include "toprope/ascendc/tensor.h"
#include "toprope/language/builtins.h"

namespace toprope {

constexpr uint8_t event_code(abi::Pipe from, abi::Pipe to) {
    return static_cast<uint8_t>(static_cast<size_t>(from) * abi::kPipeCount + static_cast<size_t>(to));
}

}  // namespace toprope

namespace AscendC {

using TEventID = int8_t;

#define TOPROPE_EVENTS_FROM(name, from)                                \
    name##_S = toprope::event_code(from, toprope::abi::Pipe::S),       \
    name##_V = toprope::event_code(from, toprope::abi::Pipe::V),       \
    name##_M = toprope::event_code(from, toprope::abi::Pipe::M),       \
    name##_MTE1 = toprope::event_code(from, toprope::abi::Pipe::MTE1), \
    name##_MTE2 = toprope::event_code(from, toprope::abi::Pipe::MTE2), \
    name##_MTE3 = toprope::event_code(from, toprope::abi::Pipe::MTE3), \
    name##_FIX = toprope::event_code(from, toprope::abi::Pipe::Fix)

// SOURCE_DESTINATION: the destination pipe waits for the source pipe.
enum class HardEvent : uint8_t {
    TOPROPE_EVENTS_FROM(S, toprope::abi::Pipe::S),
    TOPROPE_EVENTS_FROM(V, toprope::abi::Pipe::V),
    TOPROPE_EVENTS_FROM(M, toprope::abi::Pipe::M),
    TOPROPE_EVENTS_FROM(MTE1, toprope::abi::Pipe::MTE1),
    TOPROPE_EVENTS_FROM(MTE2, toprope::abi::Pipe::MTE2),
    TOPROPE_EVENTS_FROM(MTE3, toprope::abi::Pipe::MTE3),
    TOPROPE_EVENTS_FROM(FIX, toprope::abi::Pipe::Fix),
    MAX,
};
#undef TOPROPE_EVENTS_FROM

}  // namespace AscendC

namespace toprope {

constexpr abi::Pipe source_of(AscendC::HardEvent event) {
    return static_cast<abi::Pipe>(static_cast<size_t>(event) / abi::kPipeCount);
}

constexpr abi::Pipe destination_of(AscendC::HardEvent event) {
    return static_cast<abi::Pipe>(static_cast<size_t>(event) % abi::kPipeCount);
}

}  // namespace toprope

namespace AscendC {

template <HardEvent event>
TOPROPE_INLINE void SetFlag(int32_t id, TOPROPE_SITE) {
    toprope::abi::set_flag(toprope::source_of(event), toprope::destination_of(event), id, site);
}

template <HardEvent event>
TOPROPE_INLINE void WaitFlag(int32_t id, TOPROPE_SITE) {
    toprope::abi::wait_flag(toprope::source_of(event), toprope::destination_of(event), id, site);
}

template <pipe_t pipe>
TOPROPE_INLINE void PipeBarrier(TOPROPE_SITE) {
    toprope::abi::pipe_barrier(toprope::to_pipe(pipe), site);
}

template <pipe_t source, pipe_t destination>
class TQueSync {
public:
    TOPROPE_INLINE void SetFlag(TEventID id, TOPROPE_SITE) {
        toprope::abi::set_flag(toprope::to_pipe(source), toprope::to_pipe(destination), id, site);
    }
    TOPROPE_INLINE void WaitFlag(TEventID id, TOPROPE_SITE) {
        toprope::abi::wait_flag(toprope::to_pipe(source), toprope::to_pipe(destination), id, site);
    }
};

#if TOPROPE_DECLARES(Mutexes)
using MutexID = uint8_t;

TOPROPE_INLINE MutexID AllocMutexID(TOPROPE_SITE) { return toprope::abi::reserve_mutex(site); }
TOPROPE_INLINE void ReleaseMutexID(MutexID id, TOPROPE_SITE) { toprope::abi::release_mutex(id, site); }

struct Mutex {
    template <pipe_t pipe>
    TOPROPE_INLINE static void Lock(MutexID id, TOPROPE_SITE) {
        toprope::abi::lock_mutex(toprope::to_pipe(pipe), id, true, site);
    }
    template <pipe_t pipe>
    TOPROPE_INLINE static void Unlock(MutexID id, TOPROPE_SITE) {
        toprope::abi::unlock_mutex(toprope::to_pipe(pipe), id, site);
    }
};
#endif

template <bool isAIVOnly = true>
TOPROPE_INLINE void SyncAll(TOPROPE_SITE) {
    toprope::abi::sync_all_by_flags(!isAIVOnly, site);
}

template <bool isAIVOnly = true>
TOPROPE_INLINE void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
                            int32_t usedCores = 0, TOPROPE_SITE) {
    toprope::abi::sync_all_in_memory(gmWorkspace.ref(), ubWorkspace.ref(), usedCores, site);
}

template <uint8_t modeId, pipe_t pipe>
TOPROPE_INLINE void CrossCoreSetFlag(uint16_t flagId, TOPROPE_SITE) {
    static_assert(modeId <= 2 || (modeId == 4 && toprope::kChip.has_direct_paths),
                  "CrossCoreSetFlag takes mode 0, 1 or 2, and on Ascend950 mode 4");
    toprope::abi::set_cross_core_flag(static_cast<toprope::abi::CrossCoreMode>(modeId), toprope::to_pipe(pipe), flagId,
                                      site);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
TOPROPE_INLINE void CrossCoreWaitFlag(uint16_t flagId, TOPROPE_SITE) {
    constexpr uint8_t kMode = toprope::kChip.has_direct_paths ? modeId : 0;
    toprope::abi::wait_cross_core_flag(flagId, site, static_cast<toprope::abi::CrossCoreMode>(kMode),
                                       toprope::to_pipe(pipe));
}

// The earlier spellings of a flag between a cube core and its vector cores.
template <pipe_t pipe>
TOPROPE_INLINE void NotifyEvent(uint16_t flagId, TOPROPE_SITE) {
    CrossCoreSetFlag<2, pipe>(flagId, site);
}

TOPROPE_INLINE void WaitEvent(uint16_t flagId, TOPROPE_SITE) { CrossCoreWaitFlag(flagId, site); }

// The flags need no memory here, so the address is only kept.
TOPROPE_INLINE void SetSyncBaseAddr(uint64_t address, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::SyncBase, address, site);
}

// Documented: these act only within a SuperKernel. Here a kernel starts when the one before it has ended.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool force = false>
TOPROPE_INLINE void SetNextTaskStart() {}

template <bool force = false>
TOPROPE_INLINE void WaitPreTaskEnd() {}

template <class T, CacheLine extent, DcciDst target = DcciDst::CACHELINE_OUT>
TOPROPE_INLINE void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, TOPROPE_SITE) {
    toprope::abi::flush_scalar_cache(extent == CacheLine::SINGLE_CACHE_LINE ? tensor.ref().data : nullptr, site);
}

}  // namespace AscendC
