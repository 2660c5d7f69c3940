// The C API's synchronisation, mask control and system variables.
#pragma once

#include "toprope/language/builtins.h"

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
// UB starts at chip address 0.
constexpr uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }
