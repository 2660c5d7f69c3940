// The C API's synchronisation, mask control and system variables.
#pragma once

#include "toprope/ascendc/system.h"

TOPROPE_INLINE void asc_init(TOPROPE_SITE) { toprope::abi::reset_registers(site); }

TOPROPE_INLINE void asc_sync_pipe(pipe_t pipe, TOPROPE_SITE) {
    toprope::abi::pipe_barrier(toprope::to_pipe(pipe), site);
}
TOPROPE_INLINE void asc_sync(TOPROPE_SITE) { asc_sync_pipe(PIPE_ALL, site); }

TOPROPE_INLINE void asc_sync_notify(pipe_t from, pipe_t to, int32_t id, TOPROPE_SITE) {
    toprope::abi::set_flag(toprope::to_pipe(from), toprope::to_pipe(to), id, site);
}

TOPROPE_INLINE void asc_sync_wait(pipe_t from, pipe_t to, int32_t id, TOPROPE_SITE) {
    toprope::abi::wait_flag(toprope::to_pipe(from), toprope::to_pipe(to), id, site);
}

TOPROPE_INLINE void asc_sync_vec(TOPROPE_SITE) { asc_sync(site); }

// Assumed: the scalar unit waits for that pipe, and so does all that it issues afterwards.
#define TOPROPE_C_AWAIT(name, pipe)                      \
    TOPROPE_INLINE void name(int32_t id, TOPROPE_SITE) { \
        asc_sync_notify(pipe, PIPE_S, id, site);         \
        asc_sync_wait(pipe, PIPE_S, id, site);           \
    }
TOPROPE_C_AWAIT(asc_sync_mte2, PIPE_MTE2)
TOPROPE_C_AWAIT(asc_sync_mte3, PIPE_MTE3)
#undef TOPROPE_C_AWAIT

#if TOPROPE_DECLARES(Mutexes)
enum ascMutexExecuteMode : uint8_t { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };

TOPROPE_INLINE void asc_lock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK, TOPROPE_SITE) {
    toprope::abi::lock_mutex(toprope::to_pipe(pipe), id, mode == ASC_LOCK_BLOCK, site);
}
TOPROPE_INLINE void asc_unlock(pipe_t pipe, uint8_t id, ascMutexExecuteMode = ASC_LOCK_BLOCK, TOPROPE_SITE) {
    toprope::abi::unlock_mutex(toprope::to_pipe(pipe), id, site);
}
#endif

#define TOPROPE_C_CROSS_CORE(name, mode)                                                                       \
    TOPROPE_INLINE void name##_arrive(pipe_t pipe, int64_t id, TOPROPE_SITE) {                                 \
        toprope::abi::set_cross_core_flag(toprope::abi::CrossCoreMode::mode, toprope::to_pipe(pipe),           \
                                          static_cast<uint32_t>(id), site);                                    \
    }                                                                                                          \
    TOPROPE_INLINE void name##_wait(pipe_t pipe, int64_t id, TOPROPE_SITE) {                                   \
        toprope::abi::wait_cross_core_flag(static_cast<uint32_t>(id), site, toprope::abi::CrossCoreMode::mode, \
                                           toprope::to_pipe(pipe));                                            \
    }
TOPROPE_C_CROSS_CORE(asc_sync_inter, SameKind)
TOPROPE_C_CROSS_CORE(asc_sync_subblock, VectorPair)
TOPROPE_C_CROSS_CORE(asc_sync_block, CubeAndVectors)
#undef TOPROPE_C_CROSS_CORE

TOPROPE_INLINE void asc_set_ffts_base_addr(uint64_t address, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::SyncBase, address, site);
}
TOPROPE_INLINE int64_t asc_get_ffts_base_addr(TOPROPE_SITE) {
    return static_cast<int64_t>(toprope::abi::read_register(toprope::abi::Register::SyncBase, site));
}

TOPROPE_INLINE int64_t asc_get_ctrl(TOPROPE_SITE) { return static_cast<int64_t>(toprope::abi::read_control(site)); }
TOPROPE_INLINE void asc_set_ctrl(uint64_t bits, TOPROPE_SITE) { toprope::abi::write_control(bits, site); }

TOPROPE_INLINE void asc_set_mask_count(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::CounterMode, 1, site);
}
TOPROPE_INLINE void asc_set_mask_norm(TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::CounterMode, 0, site);
}
TOPROPE_INLINE void asc_set_vector_mask(uint64_t high, uint64_t low, TOPROPE_SITE) {
    toprope::abi::set_mask_bits(high, low, site);
}

TOPROPE_INLINE int64_t asc_get_block_idx() { return ::block_idx; }
TOPROPE_INLINE int64_t asc_get_block_num() { return ::block_num; }
TOPROPE_INLINE int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
TOPROPE_INLINE int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
// Assumed: each block runs on the cores of its own number.
TOPROPE_INLINE int64_t asc_get_core_id() { return AscendC::GetBlockIdx(); }
TOPROPE_INLINE int64_t asc_get_system_cycle(TOPROPE_SITE) { return AscendC::GetSystemCycle(site); }
TOPROPE_INLINE int64_t asc_get_program_counter() { return AscendC::GetProgramCounter(); }
TOPROPE_INLINE void asc_get_arch_ver(uint32_t& version) { AscendC::GetArchVersion(version); }

// The machine has nothing that these would read.
#define TOPROPE_C_ABSENT(name) \
    TOPROPE_INLINE int64_t name(TOPROPE_SITE) { toprope::abi::unimplemented(#name, site); }
TOPROPE_C_ABSENT(asc_get_status)
TOPROPE_C_ABSENT(asc_get_phy_stack_base)
TOPROPE_C_ABSENT(asc_get_sys_virtual_base)
TOPROPE_C_ABSENT(asc_get_smmu_tag_version)
#undef TOPROPE_C_ABSENT

// UB starts at chip address 0.
constexpr uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }
