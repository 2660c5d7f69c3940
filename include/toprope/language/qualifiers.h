// For a compiler that knows nothing of Ascend C, as in CPU mode: the qualifiers mean nothing.
// Under `toprope cc` they stay in the text, for the rewriter and then for marked.h.
#pragma once

#if !defined(__TOPROPE_REWRITTEN__)
#include "toprope/language/erased.h"
#endif

#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
// Assumed: these mark the functions and the arguments that work on tiles, and a tile is its pointer.
#define __tf__
#define __in__
#define __out__
#define __cce_get_tile_ptr(tile) (tile)
#define __forceinline__ inline
#define __force_inline__ inline

#if !defined(GM_ADDR)
#define GM_ADDR __gm__ uint8_t*
#endif
